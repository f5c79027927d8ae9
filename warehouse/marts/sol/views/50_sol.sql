-- A case's score, capped at 1 as the board seems to cap it.
CREATE MACRO sol_score(time_ns, baseline_ns, bound_ns) AS
CASE WHEN time_ns IS NULL OR baseline_ns IS NULL OR bound_ns IS NULL OR baseline_ns <= bound_ns THEN NULL
     WHEN time_ns <= bound_ns THEN 1
     ELSE (baseline_ns - bound_ns) / (time_ns - bound_ns + baseline_ns - bound_ns) END;

-- Its inverse: the time at which a case earns this score.
CREATE MACRO sol_time_ns(score, baseline_ns, bound_ns) AS
bound_ns + (baseline_ns - bound_ns) * (1 / score - 1);

CREATE VIEW core.sol_kernels AS
SELECT problem_key, source, benchmark,
       (details ->> 'kernel_id')::BIGINT AS kernel_id,
       details ->> 'collection' AS collection,
       details ->> 'label' AS label,
       from_json(details -> 'gpus', '["VARCHAR"]') AS gpus
FROM core.problems
WHERE source = 'sol-execbench' AND (details ->> 'kernel_id') IS NOT NULL;

CREATE VIEW sol_cases AS
SELECT k.kernel_id, k.label, k.benchmark, c.case_number, c.axes, c.variable_axes, c.baseline_ns, c.bound_ns,
       k.problem_key, k.source
FROM core.cases c
JOIN core.sol_kernels k USING (problem_key)
-- Only each kernel's newest definition.
QUALIFY rank() OVER (PARTITION BY k.benchmark ORDER BY c.is_sample, c.last_number DESC) = 1;

CREATE VIEW sol_targets AS
WITH board AS MATERIALIZED (
    SELECT *, row_number() OVER (PARTITION BY group_key ORDER BY rank, observed_at, run_digest) AS place
    FROM leaderboard WHERE family = 'sol_execbench_leaderboard'
),
lines AS (
    SELECT group_key,
           min(latency_ns) FILTER (kind = 'baseline') AS baseline_ns,
           min(latency_ns) FILTER (kind = 'bound') AS bound_ns
    FROM reference_lines GROUP BY group_key
),
-- Ages count to the latest fetch and not to now, so that the same data always gives the same rows.
fetched AS (
    SELECT max(fetched_at) AS at_time FROM core.snapshots
    WHERE source IN ('sol-execbench', 'kernelindex') AND in_force
)
SELECT k.kernel_id, k.collection, k.label, l.benchmark, l.hardware,
       g.facets ->> 'stack' AS stack,
       l.implementation AS leader,
       l.rank AS leader_rank,
       l.ranked_score AS leader_score,
       l.latency_ns AS leader_latency_ns,
       round(l.ranked_score - second.ranked_score, 9) AS margin,
       l.group_size AS entrants,
       l.observed_at AS record_set_at,
       date_diff('day', l.observed_at, fetched.at_time) AS record_age_days,
       lines.baseline_ns, lines.bound_ns,
       lines.baseline_ns / l.latency_ns AS speedup_over_baseline,
       l.latency_ns / lines.bound_ns AS times_the_bound,
       l.run_digest, l.group_key, l.problem_key, l.source, l.is_sample
FROM board l
JOIN core.groups g USING (group_key)
LEFT JOIN core.sol_kernels k ON k.problem_key = l.problem_key
LEFT JOIN board second ON second.group_key = l.group_key AND second.place = 2
LEFT JOIN lines ON lines.group_key = l.group_key
CROSS JOIN fetched
WHERE l.place = 1;

CREATE VIEW sol_trace_cases AS
WITH lines AS MATERIALIZED (
    SELECT r.run_digest, r.source, r.benchmark, r.implementation, r.hardware, r.status, r.latency_ns,
           r.details ->> 'name' AS name,
           r.details ->> 'host' AS host,
           r.details -> 'axes' AS axes,
           row_number() OVER (
               PARTITION BY name, host, r.benchmark, r.implementation, r.hardware, axes::VARCHAR
               ORDER BY r.details ->> 'local_time' DESC, r.first_seen_at DESC, (r.details ->> 'occurrence')::INTEGER DESC,
                        r.run_digest) AS age
    FROM runs r WHERE r.family = 'sol_execbench_trace'
),
-- Some kernels repeat a case. Its newest lines pair off with its repeats, in order.
matched AS (
    SELECT l.run_digest, c.problem_key, c.case_number, c.baseline_ns, c.bound_ns, l.age
    FROM lines l
    JOIN sol_cases c USING (benchmark)
    JOIN core.sol_kernels k USING (problem_key)
    WHERE list_contains(k.gpus, l.hardware) AND json_contains(c.axes, l.axes) AND json_contains(l.axes, c.variable_axes)
    QUALIFY l.age = row_number() OVER (PARTITION BY l.run_digest ORDER BY c.case_number DESC)
)
SELECT l.name, l.host, l.benchmark, l.implementation, l.hardware, l.axes, l.status, l.latency_ns,
       m.case_number, m.baseline_ns, m.bound_ns,
       CASE WHEN m.case_number IS NULL THEN NULL
            WHEN l.status = 'passed' THEN sol_score(l.latency_ns, m.baseline_ns, m.bound_ns) ELSE 0 END AS estimated_score,
       m.problem_key, l.run_digest, l.source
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
),
newest_boards AS (
    SELECT problem_key, hardware, stack, group_key, entrants FROM sol_targets
    QUALIFY stack = max(stack) OVER (PARTITION BY problem_key, hardware)
)
SELECT t.name, t.host, t.benchmark, t.implementation, t.hardware, t.traced_cases, t.passed_cases, t.scored_cases,
       t.kernel_cases, t.estimated_score,
       CASE WHEN t.estimated_score IS NOT NULL AND b.group_key IS NOT NULL THEN 1 + (
           SELECT count(*) FROM leaderboard l
           WHERE l.group_key = b.group_key AND l.ranked_score >= t.estimated_score) END AS estimated_rank,
       b.entrants, b.stack,
       CASE WHEN t.estimated_score IS NOT NULL THEN 'An estimate: measured elsewhere, not by the board''s own harness.'
            WHEN t.kernel_cases IS NULL THEN 'No estimate: no fetched kernel has this name.'
            WHEN t.scored_cases = 0 THEN 'No estimate: its GPU or its cases are not the kernel''s.'
            ELSE format('No total: it covers {} of {} cases. Case scores are estimates.', t.scored_cases, t.kernel_cases)
       END AS note,
       t.source
FROM totals t LEFT JOIN newest_boards b USING (problem_key, hardware);
