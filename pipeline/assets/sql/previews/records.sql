SELECT observed_at::DATE AS observed_at, implementation, round(time_ns) AS time_ns, benchmark
FROM records ORDER BY records.observed_at DESC, run_digest
