SELECT source, locator, reason FROM rejects
WHERE snapshot_id IN (
    SELECT snapshot_id FROM snapshots WHERE mode = 'fetch' AND in_force
    QUALIFY number = max(number) OVER (PARTITION BY source) AND rejects > $share * (runs + rejects))
ORDER BY ALL
