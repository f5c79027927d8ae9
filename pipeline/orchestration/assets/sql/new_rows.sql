-- The staged runs of a series that first appear in snapshot $number: their count, and the first ten.
WITH new AS (
    SELECT DISTINCT ON (run_digest) record, external_id, implementation, status, latency_ns, score
    FROM {runs} runs JOIN {spans} spans USING (record)
    QUALIFY min(first_number) OVER (PARTITION BY run_digest) = $number
)
SELECT count(*), coalesce(min_by(new, record, 10), []) FROM new
