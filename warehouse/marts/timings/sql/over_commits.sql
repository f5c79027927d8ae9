-- The whole history of the groups $keys, with the columns of `records` where they apply.
SELECT h.*, r.observed_at, r.record_number, r.held_until,
       coalesce(core.sort_key(g.ranked_by, h.time_ns, h.score) < coalesce(
           min(core.sort_key(g.ranked_by, h.time_ns, h.score)) OVER earlier, 'infinity'::DOUBLE), false) AS best_so_far,
       h.step = max(h.step) OVER history AND run_digest IN (SELECT run_digest FROM core.missing_timings) AS now_missing
FROM timing_history h
JOIN core.groups g USING (group_key)
LEFT JOIN (
    -- A run that took the lead back has two rows there.
    FROM records QUALIFY record_number = max(record_number) OVER (PARTITION BY run_digest)
) r USING (group_key, run_digest)
WHERE list_contains($keys::VARCHAR[], h.group_key)
WINDOW history AS (PARTITION BY h.group_key, h.import_name, h.variant),
       earlier AS (history ORDER BY h.step ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
ORDER BY list_transform(regexp_extract_all(h.title, '\d+'), lambda n: try_cast(n AS HUGEINT)), h.title, h.group_key,
         h.import_name, h.variant, h.step
