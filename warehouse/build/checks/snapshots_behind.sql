-- The snapshots that first brought a run whose digest or group key is $subject, newest first.
SELECT s.snapshot_id
FROM (
    SELECT min(first_number) AS number FROM core.sightings JOIN core.versions USING (version)
    WHERE $subject IN (run_digest, group_key) GROUP BY version
)
JOIN core.snapshots s USING (number)
ORDER BY number DESC
