-- Stored, since `show`, `leaderboard` and `score` read them. This script runs before those that do.

-- Every rerun's row. A bundled one that a later release dropped is no longer listed, and does not count.
CREATE TEMP TABLE reruns AS
SELECT v.version, v.run_digest, v.implementation, v.latency_ns, v.observed_at, v.details,
       v.measured_low_ns AS low_ns, v.measured_high_ns AS high_ns, g.source, g.problem_key, g.benchmark, g.hardware, g.facets,
       g.facets ->> 'host' AS host,
       v.details ->> 'campaign' AS campaign,
       coalesce((v.details ->> 'sandbox')::BOOLEAN, false) AS sandbox,
       NOT g.users_own AS bundled
FROM core.groups g JOIN core.versions v USING (group_key) JOIN core.standing s USING (version)
WHERE g.source IN ('kernelbench-local', 'pyc-local') AND v.evidence = 'controlled' AND s.listed;

-- A failed problem has no mean_ms, and one that was not audited has no tolerance.
CREATE TABLE core.kernelbench_reruns AS
SELECT run_digest, version, source, problem_key, benchmark, host, hardware, observed_at, campaign, bundled, sandbox,
       (facets ->> 'level')::INTEGER AS level,
       (facets ->> 'problem_id')::BIGINT AS problem_id,
       facets ->> 'precision' AS precision,
       implementation AS mode,
       unnest(from_json(details, '{
           "file": "VARCHAR", "code": "VARCHAR", "revision": "VARCHAR", "mean_ms": "DOUBLE", "waits_on_host": "BOOLEAN",
           "tolerance": "DOUBLE", "zeros_pass": "BOOLEAN", "ignores_inputs": "BOOLEAN", "repeatable": "BOOLEAN",
           "zeros_error": "DOUBLE", "other_inputs_error": "DOUBLE", "tf32_speedup": "DOUBLE",
           "flops": "DOUBLE", "input_bytes": "BIGINT", "parameter_bytes": "BIGINT", "output_bytes": "BIGINT"}'))
FROM reruns
WHERE source = 'kernelbench-local';

CREATE TABLE core.kernelbench_audit AS
SELECT level, problem_id, zeros_pass, ignores_inputs, tf32_speedup, repeatable, precision, tolerance,
       zeros_error, other_inputs_error, flops, input_bytes, parameter_bytes, output_bytes,
       benchmark, code, revision, host, hardware, campaign, bundled, run_digest, source, sandbox
FROM core.kernelbench_reruns
WHERE tolerance IS NOT NULL;

CREATE VIEW kernelbench_audit AS FROM core.kernelbench_audit;

CREATE TABLE core.replications AS
WITH published AS MATERIALIZED (
    SELECT v.run_digest, v.implementation, v.latency_ns, v.measured_low_ns AS low_ns, v.measured_high_ns AS high_ns,
           g.source, g.benchmark, g.hardware, g.facets
    FROM core.groups g JOIN core.versions v USING (group_key) SEMI JOIN core.standing USING (version)
    WHERE g.family IN ('kernelbench_baseline_timing', 'pyc_kernel_suite') AND v.latency_ns IS NOT NULL
),

pairs AS (
    -- KernelBench's files declare no precision. Reruns show that they are fp32.
    SELECT p.* EXCLUDE (facets), r.version AS rerun, 'gpu' AS paired_on,
           p.hardware = r.hardware AS same_gpu,
           (p.facets ->> 'code') = r.code AS same_code,
           r.waits_on_host
    FROM published p
    JOIN core.kernelbench_reruns r
      ON r.level::VARCHAR = (p.facets ->> 'level') AND r.mode = p.implementation
     AND r.problem_id = try_cast(split_part(p.facets ->> 'file', '_', 1) AS BIGINT)
    -- A number alone is not enough: a user's own folder has a problem 1 too.
    WHERE p.source = 'kernelbench' AND r.precision = 'fp32'
      AND (r.benchmark = p.benchmark OR r.code = (p.facets ->> 'code'))

    UNION ALL
    -- PyC's rows name neither a GPU nor a commit.
    SELECT p.* EXCLUDE (facets), r.version, 'architecture',
           rtrim(p.facets ->> 'architecture', 'af') = (r.facets ->> 'architecture'),
           true,
           NULL
    FROM published p
    JOIN reruns r
      ON r.implementation = p.implementation AND (r.facets ->> 'shape') = (p.facets ->> 'shape')
     AND (r.facets ->> 'precision') = (p.facets ->> 'precision')
    WHERE p.source = 'pyc' AND r.source = 'pyc-local'
)

SELECT p.run_digest, r.run_digest AS rerun_digest,
       CASE WHEN p.same_gpu IS NOT true THEN 'other_gpu'
            WHEN p.same_code IS NOT true THEN 'other_code'
            WHEN 10 * abs(r.latency_ns - p.latency_ns) <= p.latency_ns THEN 'reproduced'
            ELSE 'differs' END AS verdict,
       CASE WHEN verdict IN ('reproduced', 'differs') THEN r.latency_ns / p.latency_ns END AS ratio,
       p.latency_ns AS published_ns, r.latency_ns AS rerun_ns, p.paired_on, p.waits_on_host,
       nullif(concat_ws(' ',
           CASE WHEN verdict = 'other_code' AND p.same_code IS NULL THEN 'The code behind the published time is not known.'
                WHEN verdict = 'other_code' THEN 'The rerun did not time the code that was published with this time.' END,
           CASE WHEN verdict = 'differs' AND p.waits_on_host
                THEN 'The problem waits on the host, so the difference may come from the CPU.'
                WHEN verdict = 'differs' AND p.source = 'kernelbench'
                THEN 'The published file names no version of PyTorch or cuDNN, and another may pick other kernels.' END,
           CASE WHEN verdict = 'differs' AND r.low_ns <= 1.1 * p.high_ns AND r.high_ns >= 0.9 * p.low_ns
                THEN 'Within their intervals, the two times could be 10% apart or less.' END,
           CASE WHEN p.paired_on = 'architecture' AND ratio IS NOT NULL
                THEN 'Paired on the architecture, as the published row names no GPU and no commit.' END
       ), '') AS note,
       p.benchmark, p.implementation, p.hardware, r.hardware AS rerun_hardware, r.host AS rerun_host,
       r.observed_at AS rerun_at, r.campaign, r.bundled, p.source AS published_source, r.source, r.sandbox
FROM pairs p JOIN reruns r ON r.version = p.rerun
WHERE r.latency_ns IS NOT NULL;

CREATE VIEW replications AS FROM core.replications;

DROP TABLE reruns;
