-- The first snapshot of each distinct content. Fetching an unchanged upstream adds none.
SELECT arg_min(snapshot_id, number) FROM core.snapshots WHERE content IS NOT NULL GROUP BY content ORDER BY 1
