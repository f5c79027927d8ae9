SELECT host, case_name, candidate, peer, round(speedup, 2) AS speedup, same_work
FROM cg_speedups ORDER BY evidence, campaign, configuration, latency_ns, peer
