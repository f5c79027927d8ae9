-- The current boards that $user does not lead, easiest first: open ones, then those that $user has
-- entered by their gap, then the others by their leading score.
SELECT b.*, e.rank AS user_rank, e.score AS user_score, round(b.leader_score - e.score, 9) AS gap
FROM core.sol_boards b
LEFT JOIN (FROM core.sol_places WHERE implementation = $user) e USING (group_key)
WHERE b.is_current AND e.rank IS DISTINCT FROM 1
  AND ($gpu IS NULL OR contains(lower(b.hardware), lower($gpu)))
ORDER BY b.is_open DESC, gap NULLS LAST, b.leader_score, b.label, b.benchmark, b.hardware
