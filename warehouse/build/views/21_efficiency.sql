-- The class of a floating-point type that decides its size and its peak: fp4 for nvfp4, fp16 for bf16.
CREATE MACRO core.width(dtype) AS
CASE WHEN dtype = 'bf16' THEN 'fp16' WHEN dtype = 'tf32' THEN dtype
     ELSE 'fp' || nullif(regexp_extract(dtype, '^(?:nv|mx)?(?:fp|float)(16|32|64|4|6|8)', 1), '') END;

CREATE MACRO core.bits(dtype) AS core.width(dtype)[3:]::INTEGER;

-- The work of each group at one size, and what its GPU can do.
CREATE TABLE core.limits AS
WITH devices AS (
    SELECT device, peaks.*
    FROM (SELECT DISTINCT device FROM core.groups) JOIN core.peaks ON regexp_matches(device, pattern, 'i')
    -- A MIG slice has only a part of its GPU's peak.
    WHERE NOT regexp_matches(device, '\bMIG\b')
    QUALIFY count(*) OVER (PARTITION BY device) = 1
),
sized AS (
    SELECT g.group_key, g.problem_key, g.device, p.operation, p.flops, p.least_bytes,
           p.compute_dtypes[1] AS written_in,
           -- A harness may cast a problem to another precision, and a user may not have said whether it did.
           CASE WHEN g.users_own AND json_exists(g.facets, 'precision') THEN g.facets ->> 'precision'
                ELSE coalesce(g.facets ->> 'precision', written_in) END AS precision
    FROM core.groups g JOIN core.problems p USING (problem_key)
    WHERE g.suite_cases IS NULL
)
SELECT s.group_key, d.gpu,
       CASE WHEN s.least_bytes IS NULL THEN coalesce(c.flops, s.flops) ELSE s.flops END AS flops,
       coalesce(s.least_bytes * core.bits(s.precision) / core.bits(written_in), c.least_bytes) AS least_bytes,
       CASE core.width(s.precision)
           -- cuDNN convolves fp32 in TF32 by default.
           WHEN 'fp32' THEN CASE WHEN operation IN ('conv', 'fused_conv', 'block') THEN d.tf32 ELSE d.fp32 END
           WHEN 'tf32' THEN d.tf32 WHEN 'fp16' THEN d.fp16 WHEN 'fp8' THEN d.fp8 WHEN 'fp4' THEN d.fp4
       END AS peak_tflops,
       d.bandwidth AS peak_tbytes_per_s,
       -- No honest kernel is quicker than this. It may use 16-bit tensor cores for any wider type, keep
       -- 256 MiB in cache, and need only half of the work, as a triangular product does. Counted work
       -- sets no floor, since algebra can remove most of what a chain of operations computes.
       CASE WHEN s.least_bytes IS NOT NULL THEN 0.5 * greatest(
           s.flops / 1e3 / CASE WHEN core.bits(coalesce(s.precision, written_in)) >= 16 THEN d.fp16
                                ELSE greatest(d.fp8, d.fp4) END,
           (s.least_bytes * least(coalesce(core.bits(s.precision), 16) / core.bits(written_in), 1) - 2 ** 28)
               / 1e3 / d.bandwidth)
       END AS floor_ns
FROM sized s
-- A count that found no FLOPs in a network, as in a cuDNN LSTM, has missed them.
LEFT JOIN core.counted_work c ON c.problem_key = s.problem_key AND c.precision = s.precision
     AND (c.flops IS NOT NULL OR NOT regexp_matches(s.operation, 'block|gemm|conv|attention|mlp|ssm'))
LEFT JOIN devices d USING (device)
WHERE coalesce(s.flops, s.least_bytes, c.flops, c.least_bytes) IS NOT NULL;

-- Each passed version of a run whose work is known.
CREATE VIEW core.efficiency AS
WITH rates AS (
    SELECT v.version, v.run_digest, l.*,
           flops / time_ns / 1e3 AS tflops, least_bytes / time_ns AS gbytes_per_s,
           tflops / peak_tflops AS compute_share, gbytes_per_s / 1e3 / peak_tbytes_per_s AS memory_share
    FROM (SELECT version, run_digest, group_key, time_ns FROM core.versions WHERE status = 'passed' AND time_ns > 0) v
    JOIN core.limits l USING (group_key)
)
SELECT version, run_digest, tflops, gbytes_per_s,
       CASE WHEN memory_share IS NOT NULL AND (flops IS NULL OR compute_share IS NOT NULL)
            THEN greatest(compute_share, memory_share) END AS peak_share,
       CASE WHEN peak_share = memory_share THEN 'memory' WHEN peak_share = compute_share THEN 'compute' END AS limited_by,
       flops, least_bytes, gpu AS peak_of, peak_tflops, peak_tbytes_per_s, group_key
FROM rates
WHERE coalesce(flops, least_bytes) IS NOT NULL;

CREATE VIEW efficiency AS
SELECT e.* EXCLUDE (version), g.source
FROM core.efficiency e SEMI JOIN core.standing USING (version) JOIN core.groups g USING (group_key);

INSERT INTO core.findings
SELECT v.run_digest, v.group_key, 'beats_peak',
       format('{:.4g} ms is quicker than the {} allows: this work takes it at least {:.4g} ms. '
              || 'The run skips work, or is timed wrongly.', v.time_ns / 1e6, l.gpu, l.floor_ns / 1e6)
FROM core.versions v SEMI JOIN core.standing USING (version) JOIN core.limits l USING (group_key)
WHERE v.time_ns < l.floor_ns;
