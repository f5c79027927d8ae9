-- The rows of `board` in the groups $group_keys, with their findings and the verdicts of their reruns.
SELECT b.*, g.title, coalesce(f.codes, []) AS findings, g.suite_cases, g.facets ->> 'unit' AS score_unit,
       coalesce(m.verdicts, []) AS replications, m.caveat AS replication_caveat, s.newer_stack
FROM (FROM board WHERE group_key IN ($group_keys)) b
JOIN (FROM core.groups WHERE group_key IN ($group_keys)) g USING (group_key)
LEFT JOIN (SELECT group_key, newer_stack FROM core.search WHERE group_key IN ($group_keys)) s USING (group_key)
LEFT JOIN core.flagged f USING (run_digest)
LEFT JOIN core.replicated m USING (run_digest)
ORDER BY list_position([$group_keys], b.group_key), b.rank, b.latency_rank, b.run_digest
