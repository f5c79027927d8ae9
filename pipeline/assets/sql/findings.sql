-- The kinds take turns, so that the first rows show every one.
SELECT f.code, f.source, r.benchmark, r.implementation, f.detail, run_digest
FROM findings f JOIN runs r USING (run_digest)
ORDER BY row_number() OVER (PARTITION BY f.code ORDER BY r.benchmark, run_digest), f.code
