-- Each publisher that has runs here, with how fresh they are.
WITH held AS (
    SELECT source, count(*) AS runs, count(DISTINCT group_key) AS "groups", count(DISTINCT benchmark) AS problems,
           count(*) FILTER (is_sample) AS sample_runs, max(observed_at) AS newest_at
    FROM runs GROUP BY source
),
-- A catalog is the reader of other publishers' rows, so the route is found through the rows.
routes AS (
    SELECT g.source, s.source AS reader, max(s.fetched_at) AS loaded_at
    FROM (
        SELECT source, series, min(first_number) AS first_number, max(last_number) AS last_number
        FROM core.sightings JOIN core.results USING (version) GROUP BY ALL
    ) g
    JOIN core.snapshots s USING (series)
    WHERE s.complete AND s.in_force AND s.number BETWEEN first_number AND last_number
    GROUP BY ALL
),
failing AS (
    SELECT source AS reader FROM core.snapshots WHERE mode = 'fetch'
    GROUP BY source HAVING NOT arg_max(complete, number)
)
SELECT source, coalesce(p.title, source) AS title, p.url, p.licence, p.credit, p.restricted,
       held.* EXCLUDE (source),
       (SELECT max(loaded_at) FROM routes r WHERE r.source = held.source) AS loaded_at,
       source IN (SELECT source FROM routes SEMI JOIN failing USING (reader) UNION FROM failing) AS last_fetch_failed
FROM held LEFT JOIN sources p USING (source)
ORDER BY runs DESC, source
