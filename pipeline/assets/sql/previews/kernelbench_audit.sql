-- Problems whose check proves nothing come first.
SELECT benchmark, zeros_pass, ignores_inputs, round(tf32_speedup, 2) AS tf32_speedup, host
FROM kernelbench_audit ORDER BY (zeros_pass OR ignores_inputs) DESC NULLS LAST, level, problem_id, run_digest
