-- The outcome of importing the evaluations named $names, in words.
SELECT format('{}, level {}: {} sample{}, {} compiled, {} correct. {}{}', name, level, samples,
              CASE WHEN samples <> 1 THEN 's' ELSE '' END, compiled, correct,
              CASE WHEN missing > 0 THEN format('{} of {} problems are missing. ', missing, level_problems) ELSE '' END,
              coalesce(why_no_speedup || ' `score` says how to get one.', 'A baseline matches.'))
FROM kernelbench_evaluations WHERE list_contains($names, name)
UNION ALL
SELECT format('{} is no longer scored: a newer file named {} has the same samples. Use --name to keep both.', url, name)
FROM core.kernelbench_files WHERE superseded AND list_contains($names, name)
UNION ALL
SELECT 'The table of models by levels: `kernelhouse score --by-level`.'
FROM core.kernelbench_evaluations WHERE list_contains($names, name) HAVING count(DISTINCT level) > 1
ORDER BY ALL
