SELECT source, snapshot_id, runs, lag(runs) OVER (PARTITION BY source ORDER BY number) AS runs_before
FROM snapshots WHERE mode = 'fetch' AND complete AND in_force
QUALIFY number = max(number) OVER (PARTITION BY source) AND runs < $share * runs_before
ORDER BY source
