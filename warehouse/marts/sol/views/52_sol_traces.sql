-- The lines of users' traces. A case is known by its axes and workload id, and `age` 1 is its newest line.
CREATE TABLE core.trace_lines AS
WITH lines AS (
    SELECT run_digest, source, family, benchmark, implementation, hardware, status, latency_ns, first_seen_at,
           details ->> 'name' AS name,
           details ->> 'host' AS host,
           details -> 'axes' AS axes,
           details ->> 'workload_uuid' AS workload_uuid,
           (details ->> 'reference_latency_ns')::BIGINT AS reference_latency_ns,
           details ->> 'local_time' AS local_time,
           (details ->> 'occurrence')::INTEGER AS occurrence
    FROM runs WHERE family IN ('sol_execbench_trace', 'flashinfer_bench_user_trace')
)
SELECT *, row_number() OVER (same_case ORDER BY local_time DESC, first_seen_at DESC, occurrence DESC, run_digest) AS age,
       CASE WHEN workload_uuid IS NULL THEN local_time ELSE min(local_time) OVER same_case END AS first_run_at
FROM lines
WINDOW same_case AS (PARTITION BY family, name, host, benchmark, implementation, hardware, axes::VARCHAR, workload_uuid);

CREATE VIEW flashinfer_trace_cases AS
SELECT name, host, benchmark, implementation, hardware, axes, workload_uuid, status, latency_ns, reference_latency_ns,
       reference_latency_ns / latency_ns AS speedup, run_digest, source
FROM core.trace_lines WHERE family = 'flashinfer_bench_user_trace' AND age = 1;

CREATE VIEW sol_trace_cases AS
-- Some kernels have several cases with equal axes. They pair off with the trace's, in order. Without
-- workload ids, the newest lines with those axes are taken for the cases.
WITH lines AS MATERIALIZED (
    SELECT *, row_number() OVER (
                  PARTITION BY name, host, benchmark, implementation, hardware, axes::VARCHAR
                  ORDER BY first_run_at DESC, age, occurrence DESC, workload_uuid DESC) AS from_last
    FROM core.trace_lines WHERE family = 'sol_execbench_trace' AND (age = 1 OR workload_uuid IS NULL)
),
matched AS (
    SELECT l.run_digest, c.problem_key, c.case_number, c.baseline_ns, c.bound_ns
    FROM lines l
    JOIN sol_cases c USING (benchmark)
    JOIN core.sol_kernels k USING (problem_key)
    WHERE list_contains(k.gpus, l.hardware) AND json_contains(c.axes, l.axes) AND json_contains(l.axes, c.variable_axes)
    QUALIFY l.from_last = row_number() OVER (PARTITION BY l.run_digest ORDER BY c.case_number DESC)
)
SELECT l.name, l.host, l.benchmark, l.implementation, l.hardware, l.axes, l.status, l.latency_ns,
       m.case_number, m.baseline_ns, m.bound_ns,
       CASE WHEN m.case_number IS NULL THEN NULL
            WHEN l.status = 'passed' THEN sol_score(l.latency_ns, m.baseline_ns, m.bound_ns) ELSE 0 END AS estimated_score,
       m.problem_key, l.run_digest, l.source, l.workload_uuid
FROM lines l LEFT JOIN matched m USING (run_digest)
WHERE l.age = 1 OR m.case_number IS NOT NULL;

CREATE VIEW sol_estimates AS
WITH traces AS (
    SELECT name, host, benchmark, implementation, hardware, source, min(problem_key) AS problem_key,
           count(*) AS traced_cases,
           count(*) FILTER (status = 'passed') AS passed_cases,
           count(DISTINCT case_number) FILTER (estimated_score IS NOT NULL) AS scored_cases,
           avg(estimated_score ORDER BY case_number) AS mean_score
    FROM sol_trace_cases GROUP BY ALL
),
totals AS (
    SELECT t.*, n.kernel_cases, CASE WHEN t.scored_cases = n.kernel_cases THEN t.mean_score END AS estimated_score
    FROM traces t
    LEFT JOIN (SELECT benchmark, count(*) AS kernel_cases FROM sol_cases GROUP BY benchmark) n USING (benchmark)
)
SELECT t.name, t.host, t.benchmark, t.implementation, t.hardware, t.traced_cases, t.passed_cases, t.scored_cases,
       t.kernel_cases, t.estimated_score,
       CASE WHEN t.estimated_score IS NOT NULL AND b.stack IS NOT NULL THEN 1 + (
           SELECT count(*) FROM core.sol_places p
           WHERE p.group_key = b.group_key AND p.score >= t.estimated_score) END AS estimated_rank,
       b.entrants, b.stack,
       CASE WHEN t.estimated_score IS NOT NULL THEN 'An estimate: measured elsewhere, not by the board''s own harness.'
            WHEN t.kernel_cases IS NULL THEN 'No estimate: no fetched kernel has this name.'
            WHEN t.scored_cases = 0 THEN 'No estimate: its GPU or its cases are not the kernel''s.'
            ELSE format('No total: it covers {} of {} cases. Case scores are estimates.', t.scored_cases, t.kernel_cases)
       END AS note,
       t.source
FROM totals t LEFT JOIN (FROM core.sol_boards WHERE is_current) b USING (problem_key, hardware);
