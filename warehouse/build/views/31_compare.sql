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
           same_group AND a.status = 'passed' AND b.status = 'passed'
               AND a.time_ns IS NOT NULL AND b.time_ns IS NOT NULL AS comparable
    FROM (FROM core.versions WHERE version = version_a) a
    CROSS JOIN (FROM core.versions WHERE version = version_b) b
    JOIN core.groups ga ON ga.group_key = a.group_key
    JOIN core.groups gb ON gb.group_key = b.group_key
    LEFT JOIN core.pairs p ON p.a_digest = a.run_digest AND p.b_digest = b.run_digest
),
measured AS (
    SELECT *,
           CASE WHEN comparable THEN a.time_ns / b.time_ns END AS ratio,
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
       CASE WHEN comparable AND ga.ranked_by = 'score' THEN
           round(coalesce(a_ranked_score, a.score) - coalesce(b_ranked_score, b.score), 9) END AS score_difference,
       CASE WHEN comparable THEN (a.details -> 'work') = (b.details -> 'work') END AS same_work,
       differences,
       CASE WHEN NOT same_group THEN 'They were not measured the same way.'
            WHEN a.status <> 'passed' OR a.time_ns IS NULL THEN format('A has no valid time ({}).', a.status)
            WHEN NOT comparable THEN format('B has no valid time ({}).', b.status) END AS reason
FROM measured;

-- Each argument is a digest, a unique prefix of one, or an external id.
CREATE MACRO core.version_named(text) AS (
    SELECT CASE count(*) WHEN 1 THEN min(version)
           ELSE error(format('{} names {} runs; use a digest from the view runs', text, count(*))) END
    FROM core.versions_named(text)
);

CREATE MACRO compare(run_a, run_b) AS TABLE
FROM core.compare_versions(core.version_named(run_a), core.version_named(run_b));
