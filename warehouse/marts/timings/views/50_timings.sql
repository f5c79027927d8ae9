CREATE VIEW timing_history AS
WITH timed AS (
    SELECT r.*, g.title, g.facets ->> 'unit' AS unit, r.details ->> 'variant' AS variant,
           coalesce(r.observed_at, r.first_seen_at) AS since, coalesce(r.time_ns, r.score) AS value
    FROM runs r JOIN core.groups g USING (group_key)
    WHERE r.source = 'timings'
)
SELECT benchmark, title, implementation,
       details ->> 'name' AS import_name,
       details ->> 'commit' AS commit_id,
       row_number() OVER history AS step,
       since AS timed_at, status, time_ns, score, unit,
       (details ->> 'sample_count')::BIGINT AS sample_count,
       value / lag(value IGNORE NULLS) OVER history - 1 AS change,
       external_id, run_digest, group_key, source
FROM timed
-- Each implementation that a file names has its own history.
WINDOW history AS (PARTITION BY group_key, variant ORDER BY since, first_seen_at, run_key);
