-- The rows of `board` in the groups $group_keys, with their findings and the verdicts of their reruns.
SELECT b.*, g.title,
       coalesce((SELECT list(DISTINCT f.code ORDER BY f.code) FROM core.findings f
                 WHERE f.run_digest = b.run_digest AND f.group_key IN (SELECT unnest($group_keys::VARCHAR[]))), []) AS findings,
       g.suite_cases, g.facets ->> 'unit' AS score_unit,
       coalesce(m.verdicts, []) AS replications, m.caveat AS replication_caveat
FROM board b JOIN core.groups g USING (group_key) LEFT JOIN core.replicated m USING (run_digest)
WHERE b.group_key IN (SELECT unnest($group_keys::VARCHAR[]))
ORDER BY list_position($group_keys::VARCHAR[], b.group_key), b.rank, b.latency_rank, b.run_digest
