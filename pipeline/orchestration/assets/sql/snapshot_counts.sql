SELECT snapshot_id, runs, rejects FROM snapshots WHERE in_force
