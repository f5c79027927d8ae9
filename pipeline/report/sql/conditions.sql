-- What `compare` finds behind the digests, for groups that no other facet tells apart. Manifests are slow to read.
WITH twins AS MATERIALIZED (
    SELECT group_key, id, [benchmark, family, regexp_replace(facets, 'sha256:[0-9a-f]+', '', 'g')] AS alike
    FROM core.groups JOIN shown_groups USING (group_key)
    WHERE contains(facets, 'sha256:')
    QUALIFY count(*) OVER (PARTITION BY alike) > 1
),
first_runs AS MATERIALIZED (
    SELECT id, alike, count(*) OVER (PARTITION BY alike) AS twins,
           first(version ORDER BY rank, run_digest) AS first_version, first(statistic ORDER BY rank, run_digest) AS statistic
    FROM twins JOIN core.versions USING (group_key) JOIN core.standing USING (version)
    GROUP BY id, alike
)
SELECT id AS "group", replace(facet, 'workload.operationSpecDigest', 'problem') AS facet, value
FROM (
    SELECT id, alike, twins, facet, value FROM first_runs, core.conditions(first_version)
    UNION ALL
    SELECT id, alike, twins, 'statistic', statistic FROM first_runs
)
-- Shapes follow from axes.
WHERE NOT (starts_with(facet, 'workload.') AND ends_with(facet, '.shape'))
QUALIFY count(*) OVER (PARTITION BY alike, facet, value) < twins
ORDER BY ALL
