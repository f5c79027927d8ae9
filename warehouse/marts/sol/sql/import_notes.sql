-- The outcome of importing the traces named $names, in words.
SELECT format('{} on {}: {} of {} traced cases passed.', implementation, benchmark, passed_cases, traced_cases)
       || coalesce(format(' Estimated score {:.4f}', estimated_score)
                   || coalesce(format(', about rank {} among {} entrants', estimated_rank, entrants), '') || '.', '')
       || ' ' || note
FROM sol_estimates WHERE list_contains($names, name)
ORDER BY ALL
