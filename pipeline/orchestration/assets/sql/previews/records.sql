SELECT r.observed_at::DATE AS observed_at, implementation, round(time_ns) AS time_ns, benchmark
FROM records r JOIN run_versions v USING (run_digest)
ORDER BY v.first_seen_at DESC, r.observed_at DESC, run_digest
