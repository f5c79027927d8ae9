-- Lists that once had rows, and that a source's latest fetch could not see.
SELECT source, detail FROM notices
WHERE kind = 'blind_spot'
  AND snapshot_id IN (SELECT arg_max(snapshot_id, number) FROM snapshots WHERE mode = 'fetch' GROUP BY source)
ORDER BY ALL
