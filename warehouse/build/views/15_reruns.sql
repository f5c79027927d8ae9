-- What reruns add to published results. Marts fill these tables.

-- The work that a rerun counted, at the precision that it ran in. Read by 21_efficiency.sql.
-- Every correct kernel reads `read_bytes` and writes `written_bytes`.
CREATE TABLE core.counted_work (
    problem_key VARCHAR, precision VARCHAR, flops DOUBLE, least_bytes DOUBLE, read_bytes DOUBLE, written_bytes DOUBLE,
    convolves BOOLEAN
);

-- Each published run that was rerun. `ratio` is the rerun's time over the published one, and `caveat`
-- is a sentence on what else may explain a difference. Read by 90_search.sql and the commands.
CREATE TABLE core.replication_marks (
    run_digest VARCHAR, rerun_digest VARCHAR, verdict VARCHAR, ratio DOUBLE, caveat VARCHAR
);
