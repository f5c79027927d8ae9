-- Names that a search knows, but that a group's own terms do not give: models' keys, and problems with no runs.
SELECT key, term FROM core.names WHERE kind = 'model'
UNION
SELECT lower(alias), 'alias:' || lower(alias)
FROM (SELECT unnest(aliases) AS alias FROM problems ANTI JOIN core.groups USING (problem_key))
ORDER BY ALL
