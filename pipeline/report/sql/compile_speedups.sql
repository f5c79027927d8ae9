-- Each compiled mode against eager, inside one group: one problem, on one host.
WITH modes AS (
    SELECT group_key, run_digest, implementation, time_ns
    FROM leaderboard WHERE source = 'kernelbench' AND (details ->> 'role') = 'baseline' AND time_ns > 0
    -- A user's file can time a mode again. The newest stands.
    QUALIFY 1 = row_number() OVER (PARTITION BY group_key, implementation ORDER BY first_seen_at DESC, run_digest)
)
SELECT group_key[8:19] AS "group", g.benchmark,
       concat_ws(', ', g.facets ->> 'host', g.hardware, g.facets ->> 'precision', (g.facets ->> 'revision')[:12]) AS host,
       'Level ' || (g.facets ->> 'level') AS level,
       compiled.implementation AS mode,
       round(eager.time_ns / compiled.time_ns, 5) AS speedup,
       EXISTS (FROM findings f WHERE f.run_digest IN (eager.run_digest, compiled.run_digest)) AS doubted
FROM modes eager
JOIN modes compiled USING (group_key)
JOIN groups g USING (group_key)
WHERE eager.implementation = 'torch-eager' AND compiled.implementation <> 'torch-eager'
ORDER BY host, mode, level, g.benchmark, group_key
