-- The hosts and GPUs that earlier revisions of the repository have baselines for, as its fetches found them.
SELECT DISTINCT unnest(
    from_json(options -> 'former_hosts', '[{"host": "VARCHAR", "gpus": ["VARCHAR"], "revision": "VARCHAR"}]'),
    max_depth := 2)
FROM core.snapshots WHERE source = 'kernelbench' AND mode = 'fetch' AND in_force
ORDER BY ALL
