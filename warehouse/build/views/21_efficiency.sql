-- The class of a floating-point type that decides its size and its peak: fp4 for nvfp4, fp16 for bf16.
CREATE MACRO core.width(dtype) AS
CASE WHEN dtype = 'bf16' THEN 'fp16' WHEN dtype = 'tf32' THEN dtype
     ELSE 'fp' || nullif(regexp_extract(dtype, '^(?:nv|mx)?(?:fp|float)(16|32|64|4|6|8)', 1), '') END;

CREATE MACRO core.bits(dtype) AS core.width(dtype)[3:]::INTEGER;

-- The work of each group at one size, and what its GPU can do.
CREATE TABLE core.limits AS
WITH names AS (SELECT DISTINCT device FROM core.groups),
exact AS (
    SELECT device, peaks.* FROM names JOIN core.peaks ON regexp_matches(device, pattern, 'i')
    QUALIFY count(*) OVER (PARTITION BY device) = 1
),
devices AS (
    -- A MIG slice has only a part of its GPU's peak.
    SELECT *, NOT regexp_matches(device, '\bMIG\b') AS is_exact FROM exact
    UNION ALL
    SELECT device, peaks.*, false
    FROM names ANTI JOIN exact USING (device)
    JOIN core.fastest_variants v ON regexp_matches(device, v.pattern, 'i') JOIN core.peaks USING (gpu)
    QUALIFY row_number() OVER (PARTITION BY device ORDER BY bandwidth DESC) = 1
),
-- A trace names no data type. Its source's definition of that name does.
defined AS (
    SELECT source, benchmark, min(compute_dtypes[1]) AS dtype FROM core.problems WHERE definition IS NOT NULL
    GROUP BY ALL HAVING count(DISTINCT compute_dtypes[1]) = 1
),
sized AS (
    SELECT g.group_key, g.problem_key, g.device, p.operation, p.flops, p.elements, p.read_bytes,
           coalesce(p.compute_dtypes[1], defined.dtype) AS written_in,
           coalesce(p.least_bytes, p.elements * core.bits(written_in) / 8) AS sized_bytes,
           -- A harness may cast a problem to another precision, and a user may not have said whether it did.
           CASE WHEN g.users_own AND json_exists(g.facets, 'precision') THEN g.facets ->> 'precision'
                ELSE coalesce(g.facets ->> 'precision', written_in) END AS precision,
           coalesce(core.bits(precision), 16) AS least_bits
    FROM core.groups g JOIN core.problems p USING (problem_key)
    LEFT JOIN defined ON (defined.source, defined.benchmark) = (p.source, p.benchmark)
    WHERE g.suite_cases IS NULL
),
-- A count at any precision tells the traffic at this one.
counted AS (
    SELECT group_key,
           max(c.read_bytes * least(least_bits / core.bits(c.precision), 1)) AS must_read,
           max(c.written_bytes * least(least_bits / core.bits(c.precision), 1)) AS must_write
    FROM sized JOIN core.counted_work c USING (problem_key) GROUP BY ALL
),
-- What no honest kernel avoids. FLOPs count only where sizes give them, since algebra can remove most of what a
-- chain of operations computes. Half of them may do, as in a symmetric product.
unavoidable AS (
    SELECT s.*, least(least_bits / core.bits(written_in), 1) AS narrowing,
           CASE WHEN coalesce(sized_bytes, elements) IS NOT NULL THEN flops / 2 END AS floor_flops,
           nullif(greatest(
               coalesce(greatest(read_bytes * narrowing, must_read), 0) + coalesce(must_write, 0),
               -- An unknown type may be 4 bits wide in a product, and 8 elsewhere.
               coalesce(sized_bytes * narrowing, elements * CASE WHEN flops IS NULL THEN 1 ELSE 0.5 END) / 2), 0)
               AS floor_bytes
    FROM sized s LEFT JOIN counted USING (group_key)
)
SELECT s.group_key, CASE WHEN d.is_exact THEN d.gpu END AS gpu,
       CASE WHEN sized_bytes IS NULL THEN coalesce(c.flops, s.flops) ELSE s.flops END AS flops,
       coalesce(sized_bytes * core.bits(s.precision) / core.bits(written_in), c.least_bytes) AS least_bytes,
       CASE WHEN d.is_exact THEN CASE core.width(s.precision)
           -- cuDNN convolves fp32 in TF32 by default.
           WHEN 'fp32' THEN CASE WHEN operation IN ('conv', 'fused_conv') OR (operation = 'block' AND c.convolves)
                                 THEN d.tf32 ELSE d.fp32 END
           WHEN 'tf32' THEN d.tf32 WHEN 'fp16' THEN d.fp16 WHEN 'fp8' THEN d.fp8 WHEN 'fp4' THEN d.fp4
       END END AS peak_tflops,
       CASE WHEN d.is_exact THEN d.bandwidth END AS peak_tbytes_per_s,
       CASE WHEN d.is_exact THEN d.gpu ELSE s.device END AS floor_of,
       -- A kernel may use 16-bit tensor cores for any wider type. It may find 256 MiB in cache, which is taken to be
       -- at most 16 times as fast as memory. A tenth is allowed for rounding, and for clocks above the datasheet's.
       0.9 * greatest(
           floor_flops / 1e3 / CASE WHEN core.bits(coalesce(s.precision, written_in)) >= 16 THEN d.fp16
                                    ELSE greatest(2 * d.fp16, d.fp8, d.fp4) END,
           greatest(floor_bytes - 2 ** 28, floor_bytes / 16) / 1e3 / d.bandwidth) AS floor_ns,
       CASE WHEN coalesce(floor_flops, floor_bytes) IS NULL THEN 'unknown_work'
            WHEN d.gpu IS NULL THEN 'unknown_gpu'
            WHEN floor_flops IS NULL AND regexp_matches(operation, 'block|gemm|conv|attention|mlp|ssm')
                THEN 'bytes_only' END AS unchecked
FROM unavoidable s
-- A count that found no FLOPs in a network, as in a cuDNN LSTM, has missed them.
LEFT JOIN core.counted_work c ON c.problem_key = s.problem_key AND c.precision = s.precision
     AND (c.flops IS NOT NULL OR NOT regexp_matches(s.operation, 'block|gemm|conv|attention|mlp|ssm'))
LEFT JOIN devices d USING (device)
WHERE coalesce(s.flops, floor_bytes, c.flops, c.least_bytes) IS NOT NULL;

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
       format('{} is quicker than the {} allows: this work takes it at least {}. '
              || 'The run skips work, or is timed wrongly.', core.time_in_words(v.time_ns), l.floor_of, core.time_in_words(l.floor_ns))
FROM core.versions v SEMI JOIN core.standing USING (version) JOIN core.limits l USING (group_key)
WHERE v.time_ns < l.floor_ns;
