-- Each compiled mode against eager, inside one group: one problem, on one host. Ties are those of `compare`.
WITH modes AS MATERIALIZED (
    SELECT group_key, run_digest, implementation, time_ns, measured_low_ns AS low_ns, measured_high_ns AS high_ns, v.noise,
           doubts
    FROM core.groups g JOIN core.versions v USING (group_key) JOIN core.standing s USING (version)
    LEFT JOIN (SELECT run_digest, list(code) AS doubts FROM core.findings GROUP BY ALL) USING (run_digest)
    WHERE g.source IN ('kernelbench', 'kernelbench-local') AND s.rank IS NOT NULL AND time_ns > 0
      AND (implementation = 'torch-eager' OR starts_with(implementation, 'torch-compile'))
    -- A user's file can time a mode again. The newest is used.
    QUALIFY 1 = row_number() OVER (PARTITION BY group_key, implementation ORDER BY first_seen_at DESC, run_digest)
)
SELECT group_key[8:19] AS "group", g.benchmark, g.users_own,
       concat_ws(', ', g.facets ->> 'host', g.hardware, g.facets ->> 'precision', (g.facets ->> 'revision')[:12]) AS host,
       'Level ' || (g.facets ->> 'level') AS level,
       compiled.implementation AS mode, eager.time_ns AS eager_ns, compiled.time_ns AS compiled_ns,
       eager.time_ns / compiled.time_ns AS ratio,
       CASE WHEN core.ratio_low(ratio, NULL, eager.low_ns, compiled.high_ns, greatest(eager.noise, compiled.noise)) > 1
            THEN 'faster'
            WHEN core.ratio_high(ratio, NULL, eager.high_ns, compiled.low_ns, greatest(eager.noise, compiled.noise)) < 1
            THEN 'slower' ELSE 'tie' END AS verdict,
       nullif(array_to_string(list_sort(list_distinct(list_concat(eager.doubts, compiled.doubts))), ' '), '') AS findings
FROM modes eager
JOIN modes compiled USING (group_key)
JOIN core.groups g USING (group_key)
WHERE eager.implementation = 'torch-eager' AND compiled.implementation <> 'torch-eager'
ORDER BY g.users_own DESC, host, mode, level, g.benchmark, group_key
