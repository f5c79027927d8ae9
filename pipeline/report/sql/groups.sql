-- Sources take turns, each with its fullest group first, so that a limit leaves none of them out.
WITH latest AS (SELECT group_key, max(observed_at) AS latest_at FROM runs GROUP BY group_key),
lines AS (
    SELECT group_key, list({'name': name, 'kind': kind, 'time_ns': latency_ns, 'score': score} ORDER BY kind, name) AS lines
    FROM reference_lines GROUP BY group_key
)
SELECT g.group_key[8:19] AS id, g.source, g.family, g.benchmark, g.title, g.hardware, g.facets, g.missing_facets,
       g.runs, g.entrants, latest_at, lines, p.aliases, p.keywords, p.shapes, p.dtypes
FROM groups g
JOIN problems p USING (problem_key)
JOIN latest USING (group_key)
LEFT JOIN lines USING (group_key)
ORDER BY row_number() OVER (PARTITION BY g.source ORDER BY g.entrants DESC, g.runs DESC, g.group_key), g.source
