-- The boards with the newest leaders first.
SELECT label, stack, leader, leader_score, entrants
FROM sol_targets LEFT JOIN run_versions v USING (run_digest)
ORDER BY v.first_seen_at DESC NULLS LAST, entrants DESC, label, stack
