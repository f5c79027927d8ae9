-- One run of each comparison key and group, with the specs that the key is made from.
WITH chosen AS MATERIALIZED (
    SELECT comparison_key, min(run_digest) AS run_digest FROM core.versions
    WHERE comparison_key IS NOT NULL GROUP BY comparison_key, group_key
),
-- Found by rowid, so that DuckDB decompresses no other spec.
specs AS MATERIALIZED (
    SELECT digest AS run_digest, spec, spec ->> 'workloadDigest' AS workload FROM core.manifests
    WHERE rowid IN (SELECT rowid FROM core.manifests WHERE digest IN (SELECT run_digest FROM chosen))
)
SELECT run_digest, comparison_key, specs.spec, w.spec
FROM chosen JOIN specs USING (run_digest) JOIN core.manifests w ON w.digest = specs.workload
WHERE w.kind LIKE 'Workload%'
