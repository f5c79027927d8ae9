-- sol_standings, best first, with each line as it was after the snapshot $since.
WITH previous AS (
    SELECT implementation, stack, collection, count(*) AS boards, count(*) FILTER (rank = 1) AS firsts,
           round(avg(score ORDER BY benchmark, hardware, rank), 9) AS mean_score
    FROM core.sol_entries_at($since::BIGINT) GROUP BY ALL
),
lines AS (
    SELECT coalesce(n.implementation, p.implementation) AS implementation,
           coalesce(n.stack, p.stack) AS stack,
           coalesce(n.collection, p.collection) AS collection,
           coalesce(n.boards, 0) AS boards, coalesce(n.firsts, 0) AS firsts, n.mean_score,
           CASE WHEN $since IS NOT NULL THEN coalesce(p.boards, 0) END AS previous_boards,
           CASE WHEN $since IS NOT NULL THEN coalesce(p.firsts, 0) END AS previous_firsts,
           p.mean_score AS previous_mean_score
    FROM sol_standings n
    FULL JOIN previous p
      ON n.implementation = p.implementation AND n.stack = p.stack
     AND coalesce(n.collection, '') = coalesce(p.collection, '')
)
FROM lines
WHERE stack = coalesce($stack, stack) AND ($collection IS NULL OR collection = $collection)
ORDER BY core.sol_stack_order(stack) DESC, collection, firsts DESC, boards DESC, mean_score DESC, implementation
