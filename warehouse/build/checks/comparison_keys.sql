-- One run of each comparison key and group, with the specs that the key is made from.
WITH chosen AS MATERIALIZED (
    SELECT v.run_digest, v.comparison_key, m.spec, m.spec ->> 'workloadDigest' AS workload
    FROM (
        SELECT comparison_key, min(run_digest) AS run_digest FROM core.versions
        WHERE comparison_key IS NOT NULL GROUP BY comparison_key, group_key
    ) v
    JOIN core.manifests m ON m.digest = v.run_digest
)
SELECT c.run_digest, c.comparison_key, c.spec, w.spec
FROM chosen c JOIN core.manifests w ON w.digest = c.workload
WHERE w.kind IN ('WorkloadCase', 'WorkloadSuite')
