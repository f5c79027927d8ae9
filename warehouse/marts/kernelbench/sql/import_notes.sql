-- The outcome of importing the evaluations named $names, in words.
SELECT format('{}, level {}: {} samples, {} compiled, {} correct. {}', name, level, samples, compiled, correct,
              coalesce(why_no_speedup, 'A baseline matches.'))
FROM kernelbench_evaluations WHERE list_contains($names, name)
UNION ALL
SELECT format('{} is no longer scored: a newer file named {} has the same samples. Use --name to keep both.', url, name)
FROM core.kernelbench_files WHERE superseded AND list_contains($names, name)
ORDER BY ALL
