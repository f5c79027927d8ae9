-- Each publisher that has runs here, with how fresh they are. Users' own runs are counted as `yours`.
WITH origins AS NOT MATERIALIZED (
    SELECT version, CASE WHEN g.users_own THEN 'yours' ELSE g.source END AS source,
           hash(group_key) AS "group", hash(g.benchmark) AS problem, v.is_sample, v.observed_at
    FROM core.versions v JOIN core.groups g USING (group_key)
),
held AS (
    SELECT source, count(*) AS runs, count(DISTINCT "group") AS "groups", count(DISTINCT problem) AS problems,
           count(*) FILTER (is_sample) AS sample_runs, max(observed_at) AS newest_at
    FROM origins SEMI JOIN core.standing USING (version) GROUP BY source
),
-- A catalog is the reader of other publishers' rows, so the route is found through the rows.
routes AS MATERIALIZED (
    SELECT g.source, s.source AS reader, max(s.fetched_at) AS loaded_at
    FROM (
        SELECT source, series, min(first_number) AS first_number, max(last_number) AS last_number
        FROM core.sightings JOIN origins USING (version) GROUP BY ALL
    ) g
    JOIN core.snapshots s USING (series)
    WHERE s.complete AND s.in_force AND s.number BETWEEN first_number AND last_number
    GROUP BY ALL
),
failing AS (
    SELECT source AS reader FROM core.snapshots WHERE mode = 'fetch'
    GROUP BY source HAVING NOT arg_max(complete, number)
)
SELECT source, CASE source WHEN 'yours' THEN 'Your own runs' ELSE coalesce(p.title, source) END AS title,
       p.url, p.licence, p.credit, p.restricted,
       held.* EXCLUDE (source),
       (SELECT max(loaded_at) FROM routes r WHERE r.source = held.source) AS loaded_at,
       source <> 'yours'
           AND source IN (SELECT source FROM routes SEMI JOIN failing USING (reader) UNION FROM failing) AS last_fetch_failed
FROM held LEFT JOIN sources p USING (source)
ORDER BY source <> 'yours', runs DESC, source
