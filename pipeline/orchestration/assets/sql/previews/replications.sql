-- The newest rerun first, and within it the furthest from the published figure.
SELECT rerun_at::DATE AS rerun_at, rerun_host, benchmark, implementation, verdict, round(ratio, 3) AS ratio
FROM replications
ORDER BY bundled, replications.rerun_at DESC, abs(ln(replications.ratio)) DESC NULLS LAST, run_digest, rerun_digest
