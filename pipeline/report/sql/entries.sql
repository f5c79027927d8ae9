-- Each entrant's boards, in the order of `kernelhouse standings --user`: by the score left to gain.
SELECT b.group_key[8:19] AS "group", b.benchmark, b.collection, b.stack, e.implementation, e.rank, b.entrants, e.score,
       round(b.leader_score - e.score, 9) AS gap, b.leader, b.stack_boards
FROM (SELECT *, count(*) OVER (PARTITION BY stack) AS stack_boards FROM core.sol_boards) b
JOIN core.sol_places e USING (group_key)
ORDER BY core.sol_stack_order(b.stack) DESC, gap DESC, b.leader_score, b.label, b.benchmark, b.hardware, e.place
