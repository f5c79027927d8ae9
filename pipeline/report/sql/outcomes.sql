-- What `score` reads: each problem against each baseline, or against none if the evaluation has none.
SELECT evaluation_id, baseline, problem_id, doubts, trusted_speedup, unchecked, weak_at_some_revision, unpaired, missing
FROM core.kernelbench_outcomes(1)
QUALIFY baseline IS NOT NULL OR count(baseline) OVER (PARTITION BY evaluation_id) = 0
ORDER BY evaluation_id, baseline = 'best', baseline <> 'torch-eager', baseline, problem_id
