-- One version of a run, current or not, with its place on its leaderboard and its distance from the limits.
SELECT r.* EXCLUDE (version), s.version IS NOT NULL AS is_current, s.first_seen_at, s.listed,
       s.rank, s.latency_rank, s.group_size, s.within_noise, s.board_score,
       coalesce(s.ranked_score, r.score) AS ranked_score, g.title, g.facets, p.shapes, p.dtypes,
       g.suite_cases, g.facets ->> 'unit' AS score_unit, g.architecture,
       p.operation, p.direction, p.models, p.definition,
       CASE WHEN NOT r.users_own THEN b.title END AS publisher,
       CASE WHEN NOT r.users_own THEN b.licence END AS licence,
       CASE WHEN NOT r.users_own THEN b.credit END AS credit,
       l.leader, l.leader_digest,
       CASE WHEN r.status = 'passed' THEN r.time_ns / l.leader_time_ns END AS times_the_leader,
       l.bound_ns, CASE WHEN r.status = 'passed' THEN r.time_ns / l.bound_ns END AS times_the_bound,
       e.tflops AS work_tflops, e.gbytes_per_s, e.peak_share, e.limited_by, e.peak_of
FROM (FROM core.results WHERE version = $version) r
JOIN core.groups g USING (group_key)
JOIN core.problems p ON p.problem_key = r.problem_key
LEFT JOIN (FROM core.standing WHERE version = $version) s USING (version)
LEFT JOIN (FROM core.efficiency WHERE version = $version) e USING (version)
LEFT JOIN core.publishers b ON b.source = r.source
LEFT JOIN core.search l ON l.group_key = r.group_key
