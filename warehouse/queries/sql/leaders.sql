-- `matching` with each group's leader. Ordered by name: nothing here ranks one group against another.
SELECT m.* EXCLUDE (leader_digest),
       l.implementation AS leader, l.latency_ns AS leader_latency_ns,
       l.ranked_score AS leader_score,
       l.tflops AS leader_tflops, m.leader_digest
FROM matching m
LEFT JOIN leaderboard l ON l.run_digest = m.leader_digest AND l.group_key = m.group_key
ORDER BY m.source, m.benchmark, m.problem_key, m.title, m.group_key
