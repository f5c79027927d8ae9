-- Fills the tables of the build's 15_reruns.sql.

-- Work belongs to the code, so it holds for the published problem that has that code too.
INSERT INTO core.counted_work
SELECT * EXCLUDE (bundled, observed_at, run_digest) FROM (
    SELECT unnest([problem_key, concat_ws('/', 'kernelbench', benchmark, code[:12])]) AS problem_key,
           precision, flops, input_bytes + parameter_bytes + output_bytes, bundled, observed_at, run_digest
    FROM core.kernelbench_reruns
    WHERE output_bytes IS NOT NULL
) SEMI JOIN core.problems USING (problem_key)
QUALIFY 1 = row_number() OVER (PARTITION BY problem_key, precision ORDER BY bundled DESC, observed_at DESC, run_digest);

INSERT INTO core.replication_marks
SELECT run_digest, rerun_digest, verdict, ratio, note FROM core.replications;
