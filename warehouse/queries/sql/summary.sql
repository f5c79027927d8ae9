SELECT source, count(*) AS runs, count(DISTINCT group_key) AS "groups",
       nullif(count(*) FILTER (is_sample), 0) AS "of the sample",
       nullif(count(*) FILTER (run_digest IN (SELECT run_digest FROM findings)), 0) AS "with findings"
FROM runs GROUP BY source ORDER BY source
