-- Who led each group, the latest first. One run with no line to set it against has no history to show, and
-- users' timings have theirs in timings.sql.
SELECT g.id AS "group", run_digest[8:19] AS run, record_number, implementation AS name, time_ns, score,
       held_from, held_until, observed_at IS NULL AS undated
FROM records JOIN shown_groups g USING (group_key) JOIN core.group_sizes USING (group_key)
WHERE source <> 'timings' AND (runs > 1 OR group_key IN (SELECT group_key FROM core.reference_lines))
ORDER BY row_number() OVER (PARTITION BY g.id ORDER BY record_number DESC), g.id
