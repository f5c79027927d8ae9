-- The reference lines of the groups $group_keys.
SELECT group_key, line.* FROM (SELECT group_key, unnest(lines) AS line FROM core.search WHERE group_key IN ($group_keys))
ORDER BY line.latency_ns, line.name
