-- A board worth showing first: one with a label that is short to type, and many entrants.
SELECT g.group_key, g.benchmark, coalesce(p.aliases[1], g.benchmark) AS name
FROM groups g JOIN problems p USING (problem_key)
WHERE g.entrants > 0
ORDER BY len(p.aliases) = 0, g.entrants DESC, g.group_key LIMIT 1
