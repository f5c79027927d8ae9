-- $user's boards by the score left to gain, and then those not yet entered, easiest first.
SELECT b.label, b.benchmark, b.collection, b.hardware, b.stack, e.rank IS NOT NULL AS entered, e.rank, b.entrants,
       e.score, b.leader_score, round(b.leader_score - e.score, 9) AS gap, b.leader, b.is_open,
       p.rank AS previous_rank, p.score AS previous_score, e.run_digest
FROM core.sol_boards b
LEFT JOIN (FROM core.sol_places WHERE implementation = $user) e USING (group_key)
LEFT JOIN (FROM core.sol_entries_at($since::BIGINT) WHERE implementation = $user) p USING (benchmark, hardware, stack)
WHERE coalesce(b.stack = $stack, b.is_current) AND ($collection IS NULL OR b.collection = $collection)
ORDER BY entered DESC, gap DESC, b.is_open DESC, b.leader_score, b.label, b.benchmark, b.hardware
