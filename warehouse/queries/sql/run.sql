-- One version of a run, current or not, with its place on its leaderboard.
SELECT r.* EXCLUDE (version), s.version IS NOT NULL AS is_current, s.first_seen_at, s.listed,
       s.rank, s.latency_rank, s.group_size, s.within_noise, s.board_score,
       coalesce(s.ranked_score, r.score) AS ranked_score, g.title, g.facets, p.shapes, p.dtypes
FROM core.results r
JOIN core.groups g USING (group_key)
JOIN core.problems p ON p.problem_key = r.problem_key
LEFT JOIN (FROM core.standing WHERE version = $version) s USING (version)
WHERE r.version = $version
