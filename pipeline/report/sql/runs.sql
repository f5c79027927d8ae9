-- Under a limit, each group keeps its best places.
WITH kept AS MATERIALIZED (
    SELECT version, g.id AS "group",
           row_number() OVER (
               PARTITION BY g.id
               ORDER BY s.rank, s.leads DESC, v.run_digest NOT IN (SELECT run_digest FROM core.findings),
                        v.observed_at DESC, v.run_digest, version) AS place
    FROM shown_groups g
    JOIN core.versions v USING (group_key)
    JOIN core.standing s USING (version)
    ORDER BY place, "group"
    LIMIT getvariable('most_rows')
),
shown AS MATERIALIZED (
    SELECT kept.*, r.run_digest, r.implementation, r.external_id, r.status, r.time_ns, r.statistic, r.interval_basis,
           r.score, r.tflops, r.observed_at, r.is_sample, r.code_url,
           CASE WHEN r.users_own THEN r.details ->> 'name' END AS import_name,
           CASE WHEN r.users_own THEN r.details ->> 'commit' END AS commit_id
    FROM kept JOIN core.results r USING (version)
),
doubts AS (
    SELECT run_digest, list({'code': code, 'detail': detail} ORDER BY code, detail) AS findings
    FROM core.findings SEMI JOIN shown USING (run_digest) GROUP BY run_digest
)
SELECT "group", r.run_digest[8:19] AS id, place, s.rank, implementation AS name, external_id, import_name, commit_id,
       status, time_ns, statistic, interval_basis, coalesce(s.ranked_score, score) AS score,
       coalesce(r.tflops, e.tflops) AS tflops, e.gbytes_per_s, e.peak_share, e.limited_by,
       observed_at, CASE WHEN observed_at IS NULL THEN s.first_seen_at END AS first_seen_at,
       s.within_noise, s.listed, is_sample, to_json(findings) AS findings,
       CASE WHEN regexp_matches(code_url, '^https?://') THEN code_url END AS code_url
FROM shown r
JOIN core.standing s USING (version)
LEFT JOIN (FROM core.efficiency SEMI JOIN kept USING (version)) e USING (version)
LEFT JOIN doubts ON doubts.run_digest = r.run_digest
ORDER BY place, "group"
