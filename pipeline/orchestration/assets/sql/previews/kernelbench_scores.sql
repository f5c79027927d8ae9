-- A score is as new as the newest of its samples and baselines.
WITH arrivals AS (
    SELECT evaluation_id, baseline, max(greatest(sample.first_seen_at, base.first_seen_at)) AS arrived_at
    FROM kernelbench_speedups s
    JOIN run_versions sample ON sample.run_digest = s.run_digest
    LEFT JOIN run_versions base ON base.run_digest = s.baseline_digest
    GROUP BY ALL
)
SELECT name, level, baseline, round(fast_0, 3) AS fast_0, round(fast_1, 3) AS fast_1,
       round(trusted_fast_1, 3) AS trusted_fast_1, suspects
FROM kernelbench_scores LEFT JOIN arrivals USING (evaluation_id, baseline)
ORDER BY arrived_at DESC NULLS LAST, name, level, baseline
