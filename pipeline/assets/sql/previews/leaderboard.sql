-- The top of the fullest group.
SELECT rank, implementation, round(time_ns) AS time_ns, benchmark, hardware
FROM leaderboard ORDER BY group_size DESC, group_key, rank
