-- Of the staged runs of one series, how many no snapshot before number $number held, and the first ten.
WITH new AS (
    SELECT DISTINCT ON (run_digest) record, external_id, implementation, status, latency_ns, score
    FROM read_parquet($runs) runs JOIN read_parquet($spans) spans USING (record)
    QUALIFY min(first_number) OVER (PARTITION BY run_digest) = $number
)
SELECT count(*), coalesce(min_by(new, record, 10), []) FROM new
