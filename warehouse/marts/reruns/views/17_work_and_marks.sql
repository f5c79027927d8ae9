-- Fills the tables of the build's 15_reruns.sql.

-- The work depends only on the code, so it also applies to a published problem with the same code.
INSERT INTO core.counted_work
SELECT r.problem_key, r.precision, r.flops, r.input_bytes + r.parameter_bytes + r.output_bytes,
       -- A chain of operations reads its input if the audit saw the output depend on it, but a stride may step over
       -- some. Parameters are left out, since a kernel may fold them beforehand.
       CASE WHEN p.operation IN ('fused_conv', 'fused_gemm', 'attention') AND NOT (zeros_pass OR ignores_inputs)
            THEN r.input_bytes / 2 END,
       -- An output that never changes need not be written again.
       CASE WHEN NOT (zeros_pass OR ignores_inputs) THEN r.output_bytes END,
       -- Where the code was not fetched, a network that takes images is assumed to convolve them.
       coalesce((published.details ->> 'convolves')::BOOLEAN, regexp_matches(p.shapes, '\[(\d+,){3}'))
FROM (
    SELECT * REPLACE (unnest([problem_key, published_key]) AS problem_key)
    FROM (SELECT *, concat_ws('/', 'kernelbench', benchmark, code[:12]) AS published_key FROM core.kernelbench_reruns)
    WHERE output_bytes IS NOT NULL
) r
JOIN core.problems p USING (problem_key)
LEFT JOIN core.problems published ON published.problem_key = r.published_key
-- A whole model with no FLOPs, such as an LSTM, has work that the counter cannot see. Its bytes alone would mislead.
WHERE r.flops IS NOT NULL OR p.operation <> 'block'
QUALIFY 1 = row_number() OVER (PARTITION BY r.problem_key, r.precision ORDER BY bundled DESC, observed_at DESC, run_digest);

INSERT INTO core.replication_marks
SELECT run_digest, rerun_digest, verdict, ratio, note FROM core.replications;
