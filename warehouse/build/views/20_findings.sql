-- A time in a unit that suits it, for the views' sentences. Six digits let a small revision show.
CREATE MACRO core.time_in_words(ns) AS
CASE WHEN ns >= 1e9 THEN format('{:g} s', ns / 1e9) WHEN ns >= 1e6 THEN format('{:g} ms', ns / 1e6)
     WHEN ns >= 1e3 THEN format('{:g} µs', ns / 1e3) ELSE format('{:g} ns', ns::DOUBLE) END;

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
SELECT r.run_digest, r.group_key, 'revised_upstream',
       'Upstream has also published this result with ' || string_agg(DISTINCT figures, '; ' ORDER BY figures) || '.'
FROM (
    SELECT r.run_digest, r.group_key,
           concat_ws(' and ',
               CASE WHEN v.time_ns <> r.time_ns THEN core.time_in_words(v.time_ns) END,
               -- With a time and no latency, the score is that time in seconds.
               CASE WHEN v.score <> r.score AND (v.latency_ns IS NOT NULL OR v.time_ns IS NULL) THEN format('the score {:g}', v.score) END) AS figures
    FROM current r JOIN core.versions v USING (run_id)
    WHERE r.evidence = 'reported' AND NOT v.is_sample AND (v.latency_ns <> r.latency_ns OR v.score <> r.score)
) r
GROUP BY ALL;

CREATE VIEW findings AS
SELECT f.run_digest, f.code, f.detail, g.source, f.group_key
FROM core.findings f JOIN core.groups g USING (group_key);
