-- The newest run of each source.
SELECT DISTINCT ON (source) source, benchmark, implementation, status, latency_ns
FROM runs ORDER BY source, observed_at DESC, run_digest
