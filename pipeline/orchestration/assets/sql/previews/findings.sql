SELECT f.code, r.benchmark, r.implementation, f.detail
FROM findings f JOIN runs r USING (run_digest) JOIN run_versions v USING (run_digest)
ORDER BY v.first_seen_at DESC, f.code, r.benchmark, run_digest
