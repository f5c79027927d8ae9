SELECT r.source, locator, reason FROM rejects r JOIN snapshots s USING (snapshot_id)
ORDER BY s.number DESC, locator, reason
