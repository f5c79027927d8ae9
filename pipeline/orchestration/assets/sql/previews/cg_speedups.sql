-- Our own campaigns first, and the last to arrive first.
SELECT strftime(r.observed_at, '%Y-%m-%d %H:%M') AS measured_at, s.host || if(s.is_sample, ' (sample)', '') AS host,
       s.case_name, s.candidate, s.peer, round(s.speedup, 2) AS speedup, s.same_work
FROM cg_speedups s JOIN runs r USING (run_digest)
ORDER BY s.evidence, s.is_sample, r.first_seen_at DESC, r.observed_at DESC, s.campaign, s.configuration, s.latency_ns, s.peer
