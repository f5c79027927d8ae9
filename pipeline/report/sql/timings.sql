-- Users' own timings. Under a limit, each history keeps its newest steps.
SELECT g.id AS "group", run_digest[8:19] AS id, step, import_name, commit_id, timed_at,
       epoch_us(commit_at) AS moment, variant, status, time_ns, score, unit, sample_count, change, trouble,
       regexp_split_to_array(failure[:500], '\r?\n') AS failure,
       m.is_recent AS newly_missing, m.missing_from
FROM timing_history JOIN shown_groups g USING (group_key)
LEFT JOIN (SELECT run_digest, bool_or(is_recent) AS is_recent, min(missing_from) AS missing_from
           FROM core.missing_timings GROUP BY run_digest) m USING (run_digest)
WHERE group_key IN getvariable('timed_groups')
ORDER BY row_number() OVER (PARTITION BY g.id, import_name, variant ORDER BY step DESC, run_digest),
         timed_at DESC, g.id, import_name, variant
