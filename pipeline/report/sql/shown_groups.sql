-- Sources take turns, each with its fullest group first, so that a limit leaves none of them out.
SELECT group_key, group_key[8:19] AS id
FROM core.group_sizes n JOIN core.groups g USING (group_key)
ORDER BY row_number() OVER (PARTITION BY g.source, g.users_own ORDER BY n.entrants DESC, n.runs DESC, group_key),
         g.source, g.users_own
