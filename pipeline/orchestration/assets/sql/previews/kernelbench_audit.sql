-- The newest rerun first, and within it the problems whose check proves nothing.
SELECT benchmark, zeros_pass, ignores_inputs, round(tf32_speedup, 2) AS tf32_speedup, host
FROM kernelbench_audit JOIN run_versions v USING (run_digest)
ORDER BY bundled, v.first_seen_at DESC, (zeros_pass OR ignores_inputs) DESC NULLS LAST, level, problem_id, run_digest
