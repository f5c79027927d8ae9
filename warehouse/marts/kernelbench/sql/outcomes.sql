-- Each problem of the evaluations $ids against each baseline, with the best of the first $k samples.
SELECT o.*, coalesce(d.doubts, []) AS doubts, coalesce(d.weak_at_some_revision, false) AS weak_at_some_revision
FROM core.kernelbench_outcomes($k) o
LEFT JOIN (
    SELECT evaluation_id, baseline, problem_id, list_sort(list_distinct(list(suspect))) AS doubts,
           bool_or(weak_at_some_revision) AS weak_at_some_revision
    FROM core.kernelbench_verdicts WHERE sample_id < $k GROUP BY ALL
) d ON d.evaluation_id = o.evaluation_id AND d.problem_id = o.problem_id AND d.baseline IS NOT DISTINCT FROM o.baseline
WHERE list_contains($ids::VARCHAR[], o.evaluation_id)
ORDER BY o.baseline = 'best', o.baseline <> 'torch-eager', o.baseline, o.problem_id
