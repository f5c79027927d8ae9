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
           coalesce((details ->> 'clocks_locked')::BOOLEAN, false) AS clocks_locked,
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
       m.problem_key, l.run_digest, l.source, l.workload_uuid, l.latency_ns < m.bound_ns AS beats_bound, l.clocks_locked
FROM lines l LEFT JOIN matched m USING (run_digest)
WHERE l.age = 1 OR m.case_number IS NOT NULL;

INSERT INTO core.findings BY NAME
SELECT run_digest, v.group_key, 'beats_bound' AS code, core.below_bound(t.latency_ns, t.bound_ns) AS detail
FROM sol_trace_cases t JOIN (SELECT DISTINCT run_digest, group_key FROM core.versions) v USING (run_digest)
WHERE t.beats_bound;

CREATE VIEW sol_estimates AS
WITH traces AS (
    SELECT name, host, benchmark, implementation, hardware, source, min(problem_key) AS problem_key,
           count(*) AS traced_cases,
           count(*) FILTER (status = 'passed') AS passed_cases,
           count(DISTINCT case_number) FILTER (estimated_score IS NOT NULL) AS scored_cases,
           avg(estimated_score ORDER BY case_number) AS mean_score,
           count(*) FILTER (beats_bound) AS cases_beating_bound,
           -- Some bounds are too high, so a case a little below its own still scores 1, as on the board.
           coalesce(avg(ln(latency_ns / bound_ns)) FILTER (latency_ns > 0 AND bound_ns > 0) < 0
                    OR bool_or(latency_ns < bound_ns / 2), false) AS is_impossible,
           bool_and(clocks_locked) AS clocks_locked
    FROM sol_trace_cases GROUP BY ALL
),
totals AS (
    SELECT t.*, n.kernel_cases,
           CASE WHEN t.scored_cases = n.kernel_cases AND NOT is_impossible THEN t.mean_score END AS estimated_score,
           CASE WHEN cases_beating_bound = 1 THEN '1 case beats its bound'
                WHEN cases_beating_bound = scored_cases THEN format('all {} cases beat their bounds', scored_cases)
                ELSE format('{} cases beat their bounds', cases_beating_bound) END AS beating
    FROM traces t
    LEFT JOIN (SELECT benchmark, count(*) AS kernel_cases FROM sol_cases GROUP BY benchmark) n USING (benchmark)
)
SELECT t.name, t.host, t.benchmark, t.implementation, t.hardware, t.traced_cases, t.passed_cases, t.scored_cases,
       t.kernel_cases, t.estimated_score,
       CASE WHEN t.estimated_score IS NOT NULL AND b.stack IS NOT NULL THEN 1 + (
           SELECT count(*) FROM core.sol_places p
           WHERE p.group_key = b.group_key AND p.score >= t.estimated_score) END AS estimated_rank,
       b.entrants, b.stack,
       concat_ws(' ',
           CASE WHEN is_impossible
                THEN format('No score or rank: {}. The run skips work or is timed wrongly, or a bound is wrong.', beating)
                WHEN t.estimated_score IS NOT NULL THEN 'An estimate: measured elsewhere, not by the board''s own harness.'
                WHEN t.kernel_cases IS NULL THEN 'No estimate: no fetched kernel has this name.'
                WHEN t.scored_cases = 0 THEN 'No estimate: its GPU or its cases are not the kernel''s.'
                ELSE format('No total: it covers {} of {} cases. Case scores are estimates.', t.scored_cases, t.kernel_cases)
           END,
           CASE WHEN cases_beating_bound > 0 AND NOT is_impossible THEN format('Scores are capped at 1: {}.', beating) END,
           CASE WHEN t.scored_cases > 0 AND NOT (clocks_locked OR is_impossible)
                THEN 'Its log does not show locked clocks, which the board uses, so it may look faster than it would '
                     || 'there. Run sol-execbench with --lock-clocks.' END) AS note,
       t.source, t.cases_beating_bound, t.clocks_locked
FROM totals t LEFT JOIN (FROM core.sol_boards WHERE is_current) b USING (problem_key, hardware);
