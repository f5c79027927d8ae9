-- In the order of `kernelhouse standings`.
SELECT implementation, stack, coalesce(collection, 'no collection') AS collection, boards, firsts, mean_score
FROM sol_standings
ORDER BY core.sol_stack_order(stack) DESC, stack, sol_standings.collection, firsts DESC, boards DESC, mean_score DESC,
         implementation
