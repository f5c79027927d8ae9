SELECT label, stack, leader, leader_score, entrants FROM sol_targets ORDER BY entrants DESC, label, stack
