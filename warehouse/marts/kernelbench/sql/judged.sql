-- The samples that `evaluate` judged for the evaluations $ids, with their flags and what became of their claims.
SELECT j.evaluation_id, j.problem_id, j.sample_id, j.verdict, j.speedup, j.flags, e.claimed_correct, e.claim,
       j.replaces_other_code, CASE j.level WHEN 0 THEN j.benchmark ELSE j.problem_id::VARCHAR END AS problem
FROM core.kernelbench_judged j JOIN evaluations e USING (run_digest)
WHERE list_contains($ids::VARCHAR[], j.evaluation_id)
ORDER BY j.problem_id, j.sample_id
