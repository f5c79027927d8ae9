SELECT code, CASE WHEN g.users_own THEN 'yours' ELSE g.source END AS source,
       count(DISTINCT run_digest) AS runs, arg_min(detail, (run_digest, detail)) AS example
FROM core.findings JOIN core.groups g USING (group_key)
GROUP BY 1, 2 ORDER BY runs DESC, 1, 2
