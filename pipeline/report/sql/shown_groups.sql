-- Sources take turns, each with its fullest group first, so that a limit leaves none of them out.
CREATE TEMP TABLE shown_groups AS
SELECT group_key, g.source = 'timings' AS is_timing, group_key[8:19] AS id
FROM core.group_sizes n JOIN core.groups g USING (group_key)
ORDER BY row_number() OVER (PARTITION BY g.source, g.users_own ORDER BY n.entrants DESC, n.runs DESC, group_key),
         g.source, g.users_own
LIMIT getvariable('most_rows');

-- A list, since DuckDB takes that filter inside the windows of `timing_history`, and a join only after them.
SET VARIABLE timed_groups = (SELECT coalesce(list(group_key), []) FROM shown_groups WHERE is_timing);
