-- A case's score, capped at 1 as the board seems to cap it.
CREATE MACRO sol_score(time_ns, baseline_ns, bound_ns) AS
CASE WHEN time_ns IS NULL OR baseline_ns IS NULL OR bound_ns IS NULL OR baseline_ns <= bound_ns THEN NULL
     WHEN time_ns <= bound_ns THEN 1
     ELSE (baseline_ns - bound_ns) / (time_ns - bound_ns + baseline_ns - bound_ns) END;

-- Its inverse: the time at which a case earns this score.
CREATE MACRO sol_time_ns(score, baseline_ns, bound_ns) AS
bound_ns + (baseline_ns - bound_ns) * (1 / score - 1);

-- Sorts v1.10 after v1.9.
CREATE MACRO core.sol_stack_order(stack) AS
(list_transform(regexp_extract_all(stack, '[0-9]+'), lambda part: part::DOUBLE), stack);

CREATE TABLE core.sol_kernels AS
SELECT problem_key, source, benchmark,
       (details ->> 'kernel_id')::BIGINT AS kernel_id,
       details ->> 'collection' AS collection,
       details ->> 'label' AS label,
       from_json(details -> 'gpus', '["VARCHAR"]') AS gpus,
       (details ->> 'submission_count')::BIGINT AS submission_count
FROM core.problems
WHERE source = 'sol-execbench' AND (details ->> 'kernel_id') IS NOT NULL;

CREATE VIEW sol_cases AS
SELECT k.kernel_id, k.label, k.benchmark, c.case_number, c.axes, c.variable_axes, c.baseline_ns, c.bound_ns,
       k.problem_key, k.source
FROM core.cases c
JOIN core.sol_kernels k USING (problem_key)
-- Only each kernel's newest definition.
QUALIFY rank() OVER (PARTITION BY k.benchmark ORDER BY c.is_sample, c.last_number DESC) = 1;

-- Each board's group, as of a snapshot. A kernel whose cases changed has several, and the one
-- with the newest definition counts.
CREATE MACRO core.sol_groups_at(upto) AS TABLE
SELECT g.group_key, g.problem_key, g.source, g.benchmark, g.hardware, g.facets ->> 'stack' AS stack
FROM core.groups g
LEFT JOIN core.group_sizes n USING (group_key)
LEFT JOIN (
    SELECT problem_key, max(first_number) AS defined
    FROM core.cases WHERE first_number <= upto GROUP BY problem_key
) d USING (problem_key)
WHERE g.family = 'sol_execbench_leaderboard' AND len(g.missing_facets) = 0
QUALIFY 1 = row_number() OVER (
    PARTITION BY g.benchmark, g.hardware, stack ORDER BY d.defined DESC NULLS LAST, n.entrants DESC, g.group_key);

-- Every row of every board.
CREATE TABLE core.sol_places AS
SELECT group_key, implementation, rank, ranked_score AS score, latency_ns, group_size AS entrants, observed_at,
       run_digest, is_sample,
       row_number() OVER (PARTITION BY group_key ORDER BY rank, observed_at, run_digest) AS place
FROM leaderboard WHERE family = 'sol_execbench_leaderboard';

CREATE TABLE core.sol_lines AS
SELECT group_key,
       min(latency_ns) FILTER (kind = 'baseline') AS baseline_ns,
       min(latency_ns) FILTER (kind = 'bound') AS bound_ns
FROM core.reference_lines_at(core.newest()) GROUP BY group_key;

CREATE VIEW sol_targets AS
-- Ages count to the latest fetch and not to now, so that the same data always gives the same rows.
WITH fetched AS (
    SELECT max(fetched_at) AS at_time FROM core.snapshots
    WHERE source IN ('sol-execbench', 'kernelindex') AND in_force
)
SELECT k.kernel_id, k.collection, k.label, g.benchmark, g.hardware,
       g.facets ->> 'stack' AS stack,
       l.implementation AS leader,
       l.rank AS leader_rank,
       l.score AS leader_score,
       l.latency_ns AS leader_latency_ns,
       round(l.score - second.score, 9) AS margin,
       l.entrants,
       l.observed_at AS record_set_at,
       date_diff('day', l.observed_at, fetched.at_time) AS record_age_days,
       lines.baseline_ns, lines.bound_ns,
       lines.baseline_ns / l.latency_ns AS speedup_over_baseline,
       l.latency_ns / lines.bound_ns AS times_the_bound,
       l.run_digest, l.group_key, g.problem_key, g.source, l.is_sample, g.suite_cases
FROM core.sol_places l
JOIN core.groups g USING (group_key)
LEFT JOIN core.sol_kernels k ON k.problem_key = g.problem_key
LEFT JOIN core.sol_places second ON second.group_key = l.group_key AND second.place = 2
LEFT JOIN core.sol_lines lines ON lines.group_key = l.group_key
CROSS JOIN fetched
WHERE l.place = 1;

-- Each board that has entrants, and each kernel's board on the current stack even if it has none.
CREATE TABLE core.sol_boards AS
WITH known AS MATERIALIZED (FROM core.sol_groups_at(core.newest())),
current_stacks AS (
    SELECT hardware, arg_max(stack, core.sol_stack_order(stack)) AS stack FROM known GROUP BY hardware
),
kernels AS (
    SELECT benchmark, hardware, source, arg_min(problem_key, (is_old, problem_key)) AS problem_key
    FROM (
        SELECT benchmark, unnest(gpus) AS hardware, source, problem_key, false AS is_old
        FROM core.sol_kernels WHERE problem_key IN (SELECT problem_key FROM sol_cases)
        UNION ALL
        SELECT benchmark, hardware, source, problem_key, true FROM known
    )
    GROUP BY ALL
),
boards AS (
    SELECT benchmark, hardware, stack, known.group_key, c.source IS NOT NULL AS is_current,
           coalesce(known.source, c.source) AS source, coalesce(known.problem_key, c.problem_key) AS problem_key
    FROM (FROM kernels JOIN current_stacks USING (hardware)) c
    FULL JOIN known USING (benchmark, hardware, stack)
)
SELECT k.kernel_id, k.collection, k.label, b.benchmark, b.hardware, b.stack, b.is_current,
       t.run_digest IS NULL AS is_open,
       t.leader, t.leader_rank, t.leader_score, t.leader_latency_ns, t.margin, coalesce(t.entrants, 0) AS entrants,
       t.record_set_at, t.record_age_days, lines.baseline_ns, lines.bound_ns, t.speedup_over_baseline,
       t.times_the_bound, t.run_digest, b.group_key, b.problem_key, b.source,
       coalesce(t.is_sample, false) AS is_sample, p.suite_cases
FROM boards b
JOIN core.problems p ON p.problem_key = b.problem_key
LEFT JOIN core.sol_kernels k ON k.problem_key = b.problem_key
LEFT JOIN sol_targets t ON t.group_key = b.group_key
LEFT JOIN core.sol_lines lines ON lines.group_key = b.group_key
WHERE b.is_current OR NOT is_open;

CREATE VIEW sol_boards AS FROM core.sol_boards;

CREATE VIEW sol_coverage AS
WITH known AS (
    SELECT g.benchmark, g.source, count(*) AS known_submissions, min(s.first_seen_at) AS first_seen_at
    FROM core.standing s JOIN core.versions USING (version) JOIN core.groups g USING (group_key)
    WHERE g.family = 'sol_execbench_leaderboard'
    GROUP BY ALL
)
SELECT k.label, known.benchmark, k.submission_count AS submissions, known_submissions, first_seen_at, known.source
FROM known
LEFT JOIN (FROM core.sol_kernels WHERE problem_key IN (SELECT problem_key FROM sol_cases)) k USING (benchmark);
