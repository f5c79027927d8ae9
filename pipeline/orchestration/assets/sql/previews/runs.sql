-- The newest run of each source, and the source that last brought one first.
SELECT DISTINCT ON (source) source, benchmark, implementation, status, latency_ns
FROM runs ORDER BY first_seen_at DESC, observed_at DESC, run_digest
