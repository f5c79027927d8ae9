-- One audit of each problem's code in each precision: a user's own before a bundled one, and then the newest.
SELECT a.benchmark, a.code, a.precision, a.zeros_pass, a.ignores_inputs, a.repeatable, a.tf32_speedup, a.hardware,
       v.group_key[8:19] AS "group"
FROM kernelbench_audit a JOIN core.versions v USING (run_digest)
-- An import again under another host leaves a version whose group has no runs.
SEMI JOIN core.standing USING (version)
QUALIFY 1 = row_number() OVER (
    PARTITION BY a.benchmark, a.code, a.precision
    ORDER BY a.tf32_speedup IS NULL, a.bundled, v.observed_at DESC, run_digest, v.version)
ORDER BY a.level, a.problem_id, a.benchmark, a.precision, a.code
