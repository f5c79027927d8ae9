-- Stored, since `show` and `leaderboard` read it and must be quick.
CREATE TABLE core.findings AS
WITH current AS NOT MATERIALIZED (SELECT v.* FROM core.standing JOIN core.versions v USING (version))

-- What the sources found while reading.
SELECT run_digest, group_key, f.code, f.detail
FROM (
    SELECT run_digest, group_key, unnest(from_json(findings, '[{"code": "VARCHAR", "detail": "VARCHAR"}]')) AS f
    FROM current WHERE findings IS NOT NULL
)

UNION ALL
SELECT r.run_digest, r.group_key, 'beats_bound',
       format('{:g} ms is below the bound of {:g} ms: the bound is wrong, or the run skips work.',
              r.latency_ns / 1e6, l.latency_ns / 1e6)
FROM current r JOIN reference_lines l USING (group_key)
WHERE l.kind = 'bound' AND r.latency_ns < l.latency_ns

UNION ALL
SELECT r.run_digest, r.group_key, 'revised_upstream',
       'Upstream has also published this result with ' || string_agg(DISTINCT figures, '; ' ORDER BY figures) || '.'
FROM (
    SELECT r.run_digest, r.group_key,
           concat_ws(' and ',
               CASE WHEN v.latency_ns <> r.latency_ns THEN format('{:g} ms', v.latency_ns / 1e6) END,
               CASE WHEN v.score <> r.score THEN format('the score {:g}', v.score) END) AS figures
    FROM current r JOIN core.versions v USING (run_id)
    WHERE r.evidence = 'reported' AND NOT v.is_sample AND (v.latency_ns <> r.latency_ns OR v.score <> r.score)
) r
GROUP BY ALL;

CREATE VIEW findings AS
SELECT f.run_digest, f.code, f.detail, g.source, f.group_key
FROM core.findings f JOIN core.groups g USING (group_key);
