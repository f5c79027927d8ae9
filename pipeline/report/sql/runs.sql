-- The runs of $groups. Under a limit, each group keeps its best places and its latest records.
WITH doubts AS (
    SELECT run_digest, list({'code': code, 'detail': detail} ORDER BY code, detail) AS findings
    FROM findings GROUP BY run_digest
),
shown AS (
    SELECT r.*, s.rank, s.within_noise, s.ranked_score, s.first_seen_at, s.listed, k.record_number, findings,
           row_number() OVER (
               PARTITION BY r.group_key
               ORDER BY s.rank, s.leads DESC, findings IS NULL, r.observed_at DESC, r.run_digest) AS place,
           max(k.record_number) OVER (PARTITION BY r.group_key) - k.record_number + 1 AS record_age
    FROM core.standing s
    JOIN core.results r USING (version)
    LEFT JOIN records k USING (group_key, run_digest)
    LEFT JOIN doubts USING (run_digest)
    WHERE r.group_key[8:19] IN (SELECT unnest($groups::VARCHAR[]))
)
SELECT group_key[8:19] AS "group", run_digest[8:19] AS id, place, rank, implementation AS name, status,
       round(time_ns) AS time_ns, coalesce(ranked_score, score) AS score, score AS own_score, round(tflops, 3) AS tflops,
       observed_at, CASE WHEN observed_at IS NULL THEN first_seen_at END AS first_seen_at,
       record_number, within_noise, listed, is_sample, findings,
       CASE WHEN regexp_matches(code_url, '^https?://') THEN code_url END AS code_url
FROM shown
ORDER BY least(place, record_age), group_key, place
