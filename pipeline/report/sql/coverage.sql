SELECT benchmark, submissions, known_submissions, first_seen_at FROM sol_coverage ORDER BY ALL
