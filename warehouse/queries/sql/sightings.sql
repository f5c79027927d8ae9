-- Each version of one run, with each route that brought it: `provenance` for one key, but quicker.
SELECT v.run_digest, v.status, v.latency_ns, v.score, s.route,
       arg_max(i.url, (s.number, i.url)) AS url,
       min(s.fetched_at) AS first_seen_at,
       max(s.fetched_at) AS fetched_at,
       arg_max(s.snapshot_id, s.number) AS snapshot_id
FROM (FROM core.versions WHERE run_id = md5_number($run_key)) v
JOIN core.sightings i USING (version)
JOIN core.snapshots s USING (content)
GROUP BY ALL
ORDER BY max(v.precedence) DESC, fetched_at DESC, run_digest
