-- Our own campaigns first, the GPU's before the CPU's, and the newest first. Cases go by size, never by speed-up.
WITH counted AS MATERIALIZED (
    SELECT run_digest, observed_at, concat_ws(' / ', iterations, matvecs, restarts) AS counts FROM cg_runs
)
SELECT s.group_key[8:19] AS "group", s.source, s.evidence, s.campaign, s.host, s.hardware, s.device, s.configuration,
       s.is_sample, s.case_name, s.candidate, s.peer, s.latency_ns, s.peer_latency_ns,
       s.speedup, s.speedup_low, s.speedup_high, s.preconditioner, s.scope, s.threads, s.refresh,
       CASE WHEN s.speedup_low > 1 THEN 'faster' WHEN s.speedup_high < 1 THEN 'slower' ELSE 'tie' END AS verdict,
       CASE WHEN s.same_work THEN 'same' WHEN NOT s.same_work THEN 'differs' ELSE 'unknown' END AS work,
       n.counts, p.counts AS peer_counts, n.observed_at
FROM cg_speedups s
JOIN counted n USING (run_digest)
JOIN counted p ON p.run_digest = s.peer_digest
ORDER BY s.evidence = 'controlled' DESC, s.device = 'cuda' DESC,
         max(n.observed_at) OVER (PARTITION BY s.campaign) DESC, s.campaign,
         s.scope = 'prepared' DESC, s.preconditioner = 'none' DESC, s.configuration, s.candidate,
         regexp_replace(s.case_name, '\d+', '', 'g'), regexp_extract_all(s.case_name, '\d+')::DOUBLE[], s.peer
