-- Fills the tables of the build's 15_reruns.sql.

-- Work belongs to the code, so it holds for the published problem that has that code too.
INSERT INTO core.counted_work
SELECT problem_key, r.precision, r.flops, r.input_bytes + r.parameter_bytes + r.output_bytes
FROM (
    SELECT * REPLACE (unnest([problem_key, concat_ws('/', 'kernelbench', benchmark, code[:12])]) AS problem_key)
    FROM core.kernelbench_reruns WHERE output_bytes IS NOT NULL
) r
JOIN core.problems p USING (problem_key)
-- A whole model with no FLOPs, such as an LSTM, has work that the counter cannot see. Its bytes alone would mislead.
WHERE r.flops IS NOT NULL OR p.operation <> 'block'
QUALIFY 1 = row_number() OVER (PARTITION BY problem_key, r.precision ORDER BY bundled DESC, observed_at DESC, run_digest);

INSERT INTO core.replication_marks
SELECT run_digest, rerun_digest, verdict, ratio, note FROM core.replications;
