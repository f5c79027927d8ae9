-- $user against $rival: a row for each stack, with the boards that both have entered. As in `compare`,
-- two times within the noise that NVIDIA states are a tie, whichever of them the board puts first.
WITH entries AS (
    SELECT true AS is_now, * FROM core.sol_entries
    UNION ALL BY NAME
    SELECT false AS is_now, * FROM core.sol_entries_at($since::BIGINT)
),
sides AS (
    SELECT is_now, stack, benchmark, hardware, min(label) AS label,
           any_value({'rank': rank, 'score': score, 'ns': latency_ns}) FILTER (implementation = $user) AS a,
           any_value({'rank': rank, 'score': score, 'ns': latency_ns}) FILTER (implementation = $rival) AS b
    FROM entries
    WHERE implementation IN ($user, $rival) AND stack = coalesce($stack, stack)
      AND ($collection IS NULL OR collection = $collection)
    GROUP BY ALL
),
judged AS MATERIALIZED (
    SELECT sides.*,
           CASE WHEN a IS NULL OR b IS NULL THEN NULL
                WHEN a.score = b.score OR least(a.ns, b.ns) >= greatest(a.ns, b.ns) * (1 - f.noise) THEN 'tie'
                WHEN a.rank < b.rank THEN 'win' ELSE 'loss' END AS outcome
    FROM sides, core.families f WHERE f.family = 'sol_execbench_leaderboard'
)
SELECT $user AS implementation, $rival AS rival, n.stack,
       count(*) FILTER (n.outcome = 'win') AS wins,
       count(*) FILTER (n.outcome = 'loss') AS losses,
       count(*) FILTER (n.outcome = 'tie') AS ties,
       count(*) FILTER (n.a.rank < n.b.rank) AS ranked_ahead,
       count(*) FILTER (n.a.rank > n.b.rank) AS ranked_behind,
       count(*) FILTER (n.b IS NULL) AS only_user,
       count(*) FILTER (n.a IS NULL) AS only_rival,
       coalesce(list({'label': n.label, 'benchmark': n.benchmark, 'hardware': n.hardware, 'outcome': n.outcome,
                      'previous_outcome': p.outcome, 'rank': n.a.rank, 'rival_rank': n.b.rank, 'score': n.a.score,
                      'rival_score': n.b.score} ORDER BY n.a.score - n.b.score, n.benchmark, n.hardware)
                FILTER (n.outcome IS NOT NULL), []) AS boards
FROM (FROM judged WHERE is_now) n
LEFT JOIN (FROM judged WHERE NOT is_now) p USING (stack, benchmark, hardware)
GROUP BY n.stack
ORDER BY core.sol_stack_order(n.stack) DESC
