CREATE VIEW runs AS
SELECT run_key, run_digest, comparison_key, group_key, family, source, external_id, benchmark, implementation,
       hardware, status, evidence, latency_ns, statistic, score, observed_at, first_seen_at, listed, is_sample,
       time_ns, low_ns, high_ns, interval_basis, tflops, code_url, problem_key, details,
       measured_low_ns, measured_high_ns, measured_basis, noise, users_own
FROM core.standing JOIN core.results USING (version);

CREATE VIEW leaderboard AS
SELECT s.rank, s.latency_rank, s.group_size, s.within_noise, s.board_score, s.first_seen_at, s.listed,
       r.* EXCLUDE (version, measured_low_ns, measured_high_ns, measured_basis, noise, users_own), s.ranked_score
FROM core.standing s JOIN core.results r USING (version)
WHERE s.rank IS NOT NULL;

-- `leaderboard` as it stood after the snapshot with this number.
CREATE MACRO leaderboard_as_of(snapshot_number) AS TABLE
SELECT s.rank, s.latency_rank, s.group_size, s.within_noise, s.board_score, s.first_seen_at, s.listed,
       r.* EXCLUDE (version, measured_low_ns, measured_high_ns, measured_basis, noise, users_own), s.ranked_score
FROM core.standing_at(snapshot_number) s JOIN core.results r USING (version)
WHERE s.rank IS NOT NULL;

CREATE VIEW core.dated_sightings AS
SELECT i.*, a.fetched_at AS first_seen_at, b.fetched_at AS last_seen_at, b.snapshot_id, b.route
FROM core.sightings i
JOIN core.snapshots a ON a.number = i.first_number
JOIN core.snapshots b ON b.number = i.last_number;

CREATE VIEW run_versions AS
SELECT r.run_key, r.run_digest, r.source, r.external_id, r.status, r.latency_ns, r.score, r.observed_at,
       seen.first_seen_at, seen.last_seen_at, seen.is_current
FROM (
    SELECT arg_max(v.version, (v.version IN (SELECT version FROM core.standing), v.version)) AS version,
           min(first_seen_at) AS first_seen_at,
           max(last_seen_at) AS last_seen_at,
           bool_or(v.version IN (SELECT version FROM core.standing)) AS is_current
    FROM core.dated_sightings JOIN core.versions v USING (version)
    GROUP BY v.run_key, v.run_digest
) seen
JOIN core.results r USING (version);

CREATE VIEW groups AS
SELECT g.group_key, g.family, g.source, g.benchmark, g.hardware, g.title, g.facets, g.missing_facets,
       g.problem_key, n.runs, n.entrants, n.leader_digest, g.suite_cases, g.device, g.architecture
FROM core.groups g JOIN core.group_sizes n USING (group_key);

CREATE VIEW families AS
SELECT family, source, description, facets, optional_facets, ranked_by, entrants, noise, users_own
FROM core.families;

CREATE VIEW problems AS
SELECT problem_key, source, benchmark, aliases, keywords, shapes, dtypes, axes, flops, details,
       operation, direction, models, definition, compute_dtypes, least_bytes, suite_cases
FROM core.problems
WHERE problem_key NOT IN (FROM core.replaced_problems);

CREATE VIEW reference_lines AS
SELECT g.group_key, g.source, g.benchmark, l.name, l.kind, l.latency_ns, l.score
FROM core.reference_lines_at(core.newest()) l JOIN groups g USING (group_key);

CREATE VIEW paired_intervals AS
SELECT r.run_digest, p.b_digest AS other_digest, p.low AS ratio_low, p.high AS ratio_high, r.source
FROM core.pairs p JOIN runs r ON r.run_digest = p.a_digest;
