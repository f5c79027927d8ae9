SELECT v.group_key[8:19] AS "group", v.run_digest[8:19] AS run, g.benchmark, v.implementation AS name, n.kind,
       n.noted_at, regexp_split_to_array(n.text[:500] || if(len(n.text) > 500, '…', ''), '\r?\n') AS lines
FROM core.notes n
JOIN core.standing USING (run_id)
JOIN core.versions v USING (version)
JOIN core.groups g USING (group_key)
ORDER BY n.number DESC
