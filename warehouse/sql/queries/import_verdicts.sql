-- What came of the evaluations and traces named $names, in words.
SELECT format('{}, level {}: {} samples, {} compiled, {} correct. {}', name, level, samples, compiled, correct,
              coalesce(why_no_speedup, 'A baseline matches.'))
FROM kernelbench_evaluations WHERE list_contains($names, name)
UNION ALL
SELECT format('{} is no longer scored: a newer file named {} has the same samples. Use --name to keep both.', url, name)
FROM core.kernelbench_files WHERE superseded AND list_contains($names, name)
UNION ALL
SELECT format('{} on {}: {} of {} traced cases passed.', implementation, benchmark, passed_cases, traced_cases)
       || coalesce(format(' Estimated score {:.4f}', estimated_score)
                   || coalesce(format(', about rank {} among {} entrants', estimated_rank, entrants), '') || '.', '')
       || ' ' || note
FROM sol_estimates WHERE list_contains($names, name)
ORDER BY ALL
