-- pass@$k of each problem, from the samples of all the evaluations $ids. Null for one with too few.
SELECT CASE WHEN count(*) >= $k THEN core.pass_at_k(count(*), count(*) FILTER (correct), least($k, count(*))) END
FROM core.kernelbench_samples WHERE list_contains($ids::VARCHAR[], evaluation_id)
GROUP BY level, problem_id ORDER BY level, problem_id
