SELECT (SELECT count(*) FROM core.standing) AS runs,
       (SELECT count(*) FROM core.group_sizes) AS "groups",
       (SELECT count(DISTINCT run_digest) FROM core.findings) AS doubted,
       (SELECT count(*) FROM rejects) AS rejects,
       -- Without the folder or the reason, which may quote a private file.
       (SELECT list(place ORDER BY place)[:12]
        FROM (SELECT source || ': ' || regexp_replace(locator, '^.*/', '') AS place FROM rejects)) AS rejected,
       (SELECT arg_max(snapshot_id, number) FROM core.snapshots) AS snapshot_id,
       (SELECT max(fetched_at) FROM core.snapshots) AS loaded_at
