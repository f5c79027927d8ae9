-- Each problem of the evaluations $ids against each baseline, with the best of the first $k samples.
FROM core.kernelbench_outcomes($k) WHERE list_contains($ids::VARCHAR[], evaluation_id)
ORDER BY baseline = 'best', baseline <> 'torch-eager', baseline, problem_id
