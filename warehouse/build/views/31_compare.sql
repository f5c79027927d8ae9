-- A bare number stands for an id that is a word and that number, such as `entry/42`.
CREATE MACRO core.is_id(id, text) AS
id = text OR (suffix(id, '/' || text) AND regexp_full_match(id, '[a-z]+/[0-9]+'));

-- The runs that a text names: by key or by any id that they have had, else by digest prefix, old digests too.
CREATE MACRO core.versions_named(text) AS TABLE
WITH by_id AS MATERIALIZED (
    SELECT version FROM core.standing
    WHERE run_id IN (
        SELECT run_id FROM core.versions
        WHERE core.is_id(external_id, text) OR core.is_id(other_id, text) OR run_id = md5_number(text))
)
FROM by_id
UNION ALL
SELECT version FROM (FROM core.versions WHERE starts_with(run_digest, 'sha256:' || replace(lower(text), 'sha256:', '')))
WHERE NOT EXISTS (FROM by_id)
QUALIFY 1 = row_number() OVER (
    PARTITION BY run_digest ORDER BY version IN (SELECT version FROM core.standing) DESC, version DESC);

CREATE MACRO core.compare_versions(version_a, version_b) AS TABLE
WITH sides AS (
    SELECT a, b, ga, gb, p.low AS paired_low, p.high AS paired_high, greatest(a.noise, b.noise) AS noise,
           (SELECT ranked_score FROM core.standing WHERE version = version_a) AS a_ranked_score,
           (SELECT ranked_score FROM core.standing WHERE version = version_b) AS b_ranked_score,
           a.group_key = b.group_key AS same_group,
           core.relative_time(a.time_ns, a.score, ga.facets) AS a_time,
           core.relative_time(b.time_ns, b.score, gb.facets) AS b_time,
           same_group AND a.status = 'passed' AND b.status = 'passed'
               AND a_time IS NOT NULL AND b_time IS NOT NULL AS comparable
    FROM (FROM core.versions WHERE version = version_a) a
    CROSS JOIN (FROM core.versions WHERE version = version_b) b
    JOIN core.groups ga ON ga.group_key = a.group_key
    JOIN core.groups gb ON gb.group_key = b.group_key
    LEFT JOIN core.pairs p ON p.a_digest = a.run_digest AND p.b_digest = b.run_digest
),
measured AS (
    SELECT *,
           CASE WHEN comparable THEN a_time / b_time END AS ratio,
           CASE WHEN comparable THEN core.ratio_low(ratio, paired_low, a.measured_low_ns, b.measured_high_ns, noise)
           END AS ratio_low,
           CASE WHEN comparable THEN core.ratio_high(ratio, paired_high, a.measured_high_ns, b.measured_low_ns, noise)
           END AS ratio_high,
           list_filter(
               [{'facet': 'family', 'a': ga.family, 'b': gb.family}] || list_transform(
                   list_sort(list_distinct(json_keys(ga.facets) || json_keys(gb.facets))),
                   lambda name: {'facet': name, 'a': ga.facets ->> name, 'b': gb.facets ->> name}),
               -- Two unknowns do not agree, where the facet is required.
               lambda f: NOT same_group
                   AND (f.a IS DISTINCT FROM f.b OR list_contains(ga.missing_facets, f.facet))) AS differences
    FROM sides
)
SELECT a.run_digest AS a_digest,
       b.run_digest AS b_digest,
       CASE WHEN NOT comparable THEN 'incomparable' WHEN ratio_high < 1 THEN 'faster'
            WHEN ratio_low > 1 THEN 'slower' ELSE 'tie' END AS verdict,
       ratio, ratio_low, ratio_high,
       CASE WHEN NOT comparable THEN NULL
            WHEN noise > 0 AND ratio_low = ratio * (1 - noise) THEN core.noise_basis(noise, ga.noise)
            WHEN paired_low IS NOT NULL THEN 'paired bootstrap'
            WHEN 'reported spread' IN (a.measured_basis, b.measured_basis) THEN 'reported spread'
            ELSE coalesce(a.measured_basis, b.measured_basis, 'none') END AS interval_basis,
       CASE WHEN comparable AND ga.ranked_by = 'score' AND a.time_ns IS NOT NULL THEN
           round(coalesce(a_ranked_score, a.score) - coalesce(b_ranked_score, b.score), 9) END AS score_difference,
       CASE WHEN comparable THEN (a.details -> 'work') = (b.details -> 'work') END AS same_work,
       differences,
       CASE WHEN NOT same_group THEN 'They were not measured the same way.'
            WHEN a.status <> 'passed' OR a_time IS NULL THEN format('A has no valid time ({}).', a.status)
            WHEN NOT comparable THEN format('B has no valid time ({}).', b.status) END AS reason,
       CASE WHEN same_group THEN ga.suite_cases END AS suite_cases
FROM measured;

-- Each value of the workload, protocol and environment of a run. A list counts as one value.
CREATE MACRO core.conditions(of_version) AS TABLE
WITH named AS MATERIALIZED (
    SELECT part, spec ->> (part || 'Digest') AS digest
    FROM (SELECT spec FROM core.manifests WHERE digest = (SELECT run_digest FROM core.versions WHERE version = of_version)),
         unnest(['workload', 'protocol', 'environment']) AS parts(part)
),
specs AS MATERIALIZED (SELECT part, spec FROM named JOIN core.manifests USING (digest))
SELECT part || replace(replace(t.fullkey[2:], '"', ''), 'framework.version',
                       coalesce(spec ->> '$.software.framework.name', 'framework') || '.version') AS facet,
       CASE WHEN t.type = 'ARRAY' AND length(t.value::VARCHAR) > 60
            THEN format('{} items ({})', json_array_length(t.value), md5(t.value::VARCHAR)[:6])
            ELSE t.value ->> '$' END AS value
FROM specs, json_tree(spec) t
WHERE t.type <> 'OBJECT' AND NOT contains(t.fullkey, '[');

-- `compare_versions`, with a facet that is only a digest replaced by the values that differ behind it.
CREATE MACRO core.compare_and_explain(version_a, version_b) AS TABLE
WITH differing AS MATERIALIZED (
    SELECT facet, a.value AS a, b.value AS b
    FROM core.conditions(version_a) a FULL JOIN core.conditions(version_b) b USING (facet)
    WHERE a.value IS DISTINCT FROM b.value
),
sides AS (
    SELECT a.benchmark AS a_benchmark, b.benchmark AS b_benchmark, a.statistic AS a_statistic, b.statistic AS b_statistic,
           EXISTS (FROM differing WHERE facet = 'workload.operationSpecDigest') AS other_problem
    FROM (FROM core.results WHERE version = version_a) a, (FROM core.results WHERE version = version_b) b
),
named AS (
    SELECT list({'facet': facet, 'a': a, 'b': b} ORDER BY facet) AS named
    FROM (
        -- Two problems differ in all of their workloads, and shapes follow from axes.
        SELECT facet, a, b FROM differing, sides
        WHERE NOT (starts_with(facet, 'workload.') AND (other_problem OR ends_with(facet, '.shape')))
        UNION ALL
        SELECT 'problem', a_benchmark, b_benchmark || CASE WHEN a_benchmark = b_benchmark THEN ', defined otherwise' ELSE '' END
        FROM sides WHERE other_problem
        UNION ALL
        SELECT 'statistic', a_statistic, b_statistic FROM sides WHERE a_statistic IS DISTINCT FROM b_statistic
    )
),
split AS (
    SELECT c.*, named,
           list_filter(differences, lambda f: NOT coalesce(starts_with(f.a, 'sha256:') AND starts_with(f.b, 'sha256:'), false))
               AS plain
    FROM core.compare_versions(version_a, version_b) c, named
)
SELECT * EXCLUDE (named, plain) REPLACE (
    CASE WHEN len(plain) < len(differences) AND len(named) > 0
         -- The manifests repeat what some facets already say.
         THEN plain || list_filter(named, lambda n: NOT list_contains(list_transform(plain, lambda f: [f.a, f.b]), [n.a, n.b]))
         ELSE differences END AS differences)
FROM split;

-- Each argument is a digest, a unique prefix of one, or an external id.
CREATE MACRO core.version_named(text) AS (
    SELECT CASE count(*) WHEN 1 THEN min(version)
           ELSE error(format('{} names {} runs; use a digest from the view runs', text, count(*))) END
    FROM core.versions_named(text)
);

CREATE MACRO compare(run_a, run_b) AS TABLE
FROM core.compare_and_explain(core.version_named(run_a), core.version_named(run_b));
