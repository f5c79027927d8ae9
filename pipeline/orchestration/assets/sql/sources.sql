SELECT source, count(*) AS runs, count(DISTINCT group_key) AS groups, max(observed_at) AS newest_at,
       count(*) FILTER (is_sample) AS sample_runs
FROM runs GROUP BY source ORDER BY source
