SELECT code, source, count(DISTINCT run_digest) AS runs, arg_min(detail, run_digest) AS example
FROM findings GROUP BY ALL ORDER BY runs DESC, code, source
