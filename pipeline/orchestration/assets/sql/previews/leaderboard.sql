-- The newest entrants, each with its place.
SELECT rank, group_size, implementation, round(time_ns) AS time_ns, benchmark, hardware
FROM leaderboard ORDER BY first_seen_at DESC, group_size DESC, group_key, rank
