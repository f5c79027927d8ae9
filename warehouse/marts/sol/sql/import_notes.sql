-- The outcome of importing the traces named $names, in words.
SELECT format('{} on {}: {} of {} traced cases passed.', implementation, benchmark, passed_cases, traced_cases)
       || coalesce(format(' Estimated score {:.4f} over all {} cases', estimated_score, kernel_cases)
                   || CASE WHEN estimated_rank IS NULL THEN ''
                           WHEN entrants = 0 THEN format('; the {} board is open, so it would lead', stack)
                           ELSE format('; added to the {} board, it would rank about {} of {}',
                                       stack, estimated_rank, entrants + 1) END
                   || '.', '')
       || ' ' || note
FROM sol_estimates WHERE list_contains($names, name)
UNION ALL
SELECT format('{} on {}: {} of {} traced cases passed.',
              implementation, benchmark, count(*) FILTER (status = 'passed'), count(*))
FROM flashinfer_trace_cases WHERE list_contains($names, name)
GROUP BY name, host, benchmark, implementation, hardware
ORDER BY ALL
