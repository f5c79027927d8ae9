-- Users' own timings. Under a limit, each history keeps its newest steps.
SELECT g.id AS "group", run_digest[8:19] AS id, step, import_name, commit_id, timed_at, epoch_us(timed_at) AS moment,
       CASE WHEN implementation <> import_name THEN implementation END AS variant,
       status, time_ns, score, unit, sample_count, change
FROM timing_history JOIN shown_groups g USING (group_key)
WHERE group_key IN getvariable('timed_groups')
ORDER BY row_number() OVER (PARTITION BY g.id, variant ORDER BY step DESC, run_digest), timed_at DESC, g.id, variant
