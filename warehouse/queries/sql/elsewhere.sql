-- Where else an operation is measured: each other source's problems, and first those with this definition.
SELECT source, coalesce(definition = $definition, false) AS same_definition,
       count(DISTINCT benchmark) AS problems, count(group_key) AS "groups",
       CASE WHEN problems = 1 THEN min(benchmark) END AS benchmark
FROM core.search
WHERE source <> $source AND entrants > 0
  AND (definition = $definition
       OR (operation = $operation AND direction = $direction AND operation NOT IN ('other', 'fused_other', 'block')))
GROUP BY source, same_definition
ORDER BY same_definition DESC, source
