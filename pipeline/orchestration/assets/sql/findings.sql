-- The kinds take turns, so that the first rows show every one.
SELECT run_digest[8:19] AS run, f.code, r.implementation, r.benchmark || ': ' || f.detail AS detail
FROM findings f JOIN runs r USING (run_digest)
ORDER BY row_number() OVER (PARTITION BY f.code ORDER BY r.benchmark, run_digest), f.code
