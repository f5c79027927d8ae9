-- Each group, and whether its runs differ in what they must share. A comparison key covers the protocol and
-- the environment, so checking one run of each key is enough.
WITH kinds AS MATERIALIZED (
    SELECT group_key, statistic, min(run_digest) AS run_digest, count(*) AS runs
    FROM core.standing JOIN core.versions USING (version)
    GROUP BY group_key, statistic, coalesce(comparison_key, run_digest)
),
-- Found by rowid, so that DuckDB decompresses no other spec.
specs AS MATERIALIZED (
    SELECT digest AS run_digest, spec FROM core.manifests
    WHERE rowid IN (SELECT rowid FROM core.manifests WHERE digest IN (SELECT run_digest FROM kinds))
)
SELECT g.group_key, g.family, g.facets, g.missing_facets, sum(k.runs) AS runs,
       count(DISTINCT k.statistic) > 1 AS statistics,
       count(DISTINCT m.spec ->> 'environmentDigest') > 1 AS environments,
       count(DISTINCT m.spec ->> 'protocolDigest') > 1 AS protocols
FROM kinds k JOIN core.groups g USING (group_key) JOIN specs m USING (run_digest)
GROUP BY ALL
ORDER BY g.group_key
