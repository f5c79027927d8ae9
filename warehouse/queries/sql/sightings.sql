-- Each version of one run, and how it was fetched. This is the view `provenance` for one key, but quicker.
SELECT v.run_digest, v.status, v.latency_ns, v.time_ns, v.score, i.route,
       arg_max(i.url, (i.last_number, i.url)) AS url,
       min(i.first_seen_at) AS first_seen_at,
       max(i.last_seen_at) AS fetched_at,
       arg_max(i.snapshot_id, i.last_number) AS snapshot_id
FROM (FROM core.versions WHERE run_id = md5_number($run_key)) v
JOIN core.dated_sightings i USING (version)
GROUP BY ALL
ORDER BY max(v.precedence) DESC, fetched_at DESC, run_digest
