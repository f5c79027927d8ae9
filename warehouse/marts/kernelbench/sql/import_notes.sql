-- The outcome of importing the evaluations named $names, in words.
SELECT format('{}, level {}: {} sample{}, {} compiled, {} correct. {}{}', name, level, samples,
              CASE WHEN samples <> 1 THEN 's' ELSE '' END, compiled, correct,
              CASE WHEN missing > 0 THEN format('{} of {} problems are missing. ', missing, level_problems) ELSE '' END,
              coalesce(why_no_speedup || ' `score` says how to get one.', 'A baseline matches.'))
FROM kernelbench_evaluations WHERE method = 'imported' AND list_contains($names, name)
UNION ALL
SELECT format('{} is no longer scored: a newer file named {} has the same samples. Use --name to keep both.', url, name)
FROM core.kernelbench_files WHERE superseded AND list_contains($names, name)
UNION ALL
SELECT 'The table of models by levels: `kernelhouse score --by-level`.'
FROM core.kernelbench_evaluations WHERE list_contains($names, name) HAVING count(DISTINCT level) > 1
UNION ALL
SELECT 'Evaluations of different hosts do not pair. If these ran on one machine, withdraw this import and '
       || 'repeat it with --host NAME.'
FROM (
    SELECT level, arg_max(host, series) AS host, unnest(arg_max(gpus, series)) AS gpu
    FROM core.kernelbench_evaluations JOIN core.kernelbench_files USING (evaluation_id, name)
    WHERE list_contains($names, name) GROUP BY name, level
)
GROUP BY level, gpu HAVING count(DISTINCT host) > 1 QUALIFY row_number() OVER () = 1
ORDER BY ALL
