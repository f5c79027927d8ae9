-- A user's own reruns first, and those that have a ratio before those that have none.
SELECT r.run_digest[8:19] AS run, v.group_key[8:19] AS "group", r.benchmark, r.implementation, r.verdict, r.ratio,
       r.published_ns, r.rerun_ns, r.note, r.published_source, r.bundled, r.campaign, r.rerun_hardware, r.rerun_at,
       array_to_string(list_sort(list_distinct(list(r.rerun_host) OVER copies)), ' and ') AS rerun_hosts,
       concat_ws(', ', g.facets ->> 'host', coalesce(r.hardware, g.architecture)) AS published_on,
       coalesce('Level ' || (g.facets ->> 'level'), g.facets ->> 'shape') AS level
FROM replications r
JOIN core.versions v USING (run_digest)
SEMI JOIN core.standing USING (version)
JOIN core.groups g USING (group_key)
-- A bundled campaign that the user has imported too, under any host, is still one measurement.
WINDOW copies AS (PARTITION BY r.run_digest, r.campaign)
QUALIFY 1 = row_number() OVER (copies ORDER BY r.bundled DESC, r.rerun_digest)
ORDER BY r.bundled, r.ratio IS NULL, r.published_source, r.rerun_at DESC, r.campaign, published_on,
         r.benchmark, r.implementation, r.run_digest, r.rerun_digest
