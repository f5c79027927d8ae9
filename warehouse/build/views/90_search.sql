-- All that `find` and `best` read, a row for each group and for each problem that has none.
-- warehouse/queries/search_terms.py says which terms a search's words stand for.
-- It can be run again, after the standing has been replaced.

CREATE OR REPLACE MACRO core.squashed(text) AS regexp_replace(lower(text), '[^\pL\pN|]', '', 'g');

-- The verdicts of the reruns of each run that were on the same code and GPU.
CREATE OR REPLACE VIEW core.replicated AS
SELECT run_digest, list(DISTINCT verdict ORDER BY verdict) AS verdicts,
       min(caveat) FILTER (verdict = 'differs') AS caveat
FROM core.replication_marks WHERE verdict IN ('reproduced', 'differs') GROUP BY run_digest;

CREATE OR REPLACE TABLE core.search AS
WITH problem AS (
    SELECT p.* EXCLUDE (details),
           list_transform(aliases || [problem_key], lambda name: 'alias:' || lower(name))
               || ['name:' || lower(benchmark), 'op:' || coalesce(operation, 'other'),
                   'pass:' || coalesce(direction, 'forward')]
               || list_transform(models, lambda name: 'model:' || name) AS terms,
           core.squashed(concat_ws('|', benchmark, source, array_to_string(keywords || models, '|'))) AS text,
           sized.sizes,
           -- In elements.
           coalesce(least_bytes * 8 / core.bits(compute_dtypes[1]), list_sum(list_transform(
               map_values(from_json(shapes, '"MAP(VARCHAR, DOUBLE[])"')), lambda shape: list_product(shape))),
               sized.product) AS size
    FROM problems p
    LEFT JOIN (
        SELECT problem_key, list(lower(name) || '=' || value ORDER BY name, value) AS sizes,
               product(value ORDER BY name, value) AS product
        FROM (SELECT problem_key, name, unnest(from_json('[' || trim(sizes, '[]') || ']', '["BIGINT"]')) AS value
              FROM (SELECT problem_key, unnest(json_keys(axes)) AS name, unnest(json_extract_string(axes, '$.*')) AS sizes
                    FROM core.problems))
        GROUP BY problem_key
    ) sized USING (problem_key)
),
entered AS (
    SELECT group_key, list_sort(list_distinct(list(core.squashed(implementation)))) AS names
    FROM (SELECT DISTINCT group_key, implementation FROM core.standing JOIN core.versions USING (version))
    GROUP BY group_key
),
leader AS (
    SELECT v.group_key, v.run_digest, v.implementation, v.latency_ns, v.time_ns, v.statistic, v.tflops, v.code_url,
           s.ranked_score, e.tflops AS work_tflops, e.gbytes_per_s, e.peak_share, e.limited_by,
           f.codes, m.verdicts, m.caveat
    FROM core.standing s
    JOIN core.versions v USING (version)
    LEFT JOIN core.efficiency e USING (version)
    LEFT JOIN (SELECT run_digest, list(DISTINCT code ORDER BY code) AS codes FROM core.findings GROUP BY ALL) f
      ON f.run_digest = v.run_digest
    LEFT JOIN core.replicated m ON m.run_digest = v.run_digest
    WHERE s.leads
    QUALIFY row_number() OVER (PARTITION BY v.group_key ORDER BY v.run_digest, v.version) = 1
)
SELECT p.source, p.benchmark, p.aliases[1] AS label, p.shapes, p.dtypes, p.axes, g.hardware, g.title,
       n.runs, n.entrants, g.family, p.problem_key, g.group_key,
       l.implementation AS leader, l.latency_ns AS leader_latency_ns, l.ranked_score AS leader_score,
       coalesce(l.tflops, l.work_tflops) AS leader_tflops, l.run_digest AS leader_digest,
       p.operation, p.direction, p.models, p.definition, p.suite_cases, g.device, g.architecture,
       CASE WHEN (g.facets ->> 'precision') IS NOT NULL THEN [g.facets ->> 'precision']
            ELSE coalesce(p.compute_dtypes, p.dtypes) END AS compute_dtypes,
       g.ranked_by, g.facets ->> 'unit' AS score_unit,
       l.time_ns AS leader_time_ns, l.statistic AS leader_statistic, l.gbytes_per_s AS leader_gbytes_per_s,
       l.peak_share AS leader_peak_share, l.limited_by AS leader_limited_by,
       bound.latency_ns AS bound_ns,
       coalesce(l.codes, []) AS leader_findings, coalesce(l.verdicts, []) AS leader_replications,
       l.caveat AS leader_replication_caveat, l.code_url AS leader_code_url,
       p.size, p.text, core.squashed(coalesce(g.title, '')) AS title_text,
       -- A line for each term: searching one string is quicker than searching a list.
       chr(10) || array_to_string(
           p.terms
           || list_transform(p.sizes, lambda size: 'axis:' || size)
           || list_transform(entered.names, lambda name: 'entrant:' || name)
           || list_transform(regexp_extract_all(
                  regexp_replace(replace(lower(coalesce(g.device, g.title)), 'hbm3', 'hbm3 sxm'), 'sxm\d', 'sxm'),
                  '[\pL\pN]+'), lambda word: 'gpu:' || word)
           || ['arch:' || g.generation,
               CASE WHEN g.hardware IS NULL THEN 'only:' || g.generation END]
           || flatten(list_transform(
                  CASE WHEN (g.facets ->> 'precision') IS NOT NULL THEN [g.facets ->> 'precision']
                       WHEN len(p.compute_dtypes) > 0 THEN p.compute_dtypes ELSE p.dtypes END,
                  lambda dtype: ['dtype:' || replace(dtype, 'fnuz', ''),
                                 CASE WHEN core.bits(dtype) < 16 THEN 'dtype:' || core.width(dtype) END])),
           chr(10)) || chr(10) AS terms
FROM problem p
LEFT JOIN (
    SELECT *, regexp_replace(architecture, '^(sm_\d+)[a-z]$', '\1') AS generation
    FROM core.groups SEMI JOIN core.group_sizes USING (group_key)
) g USING (problem_key)
LEFT JOIN core.group_sizes n USING (group_key)
LEFT JOIN entered USING (group_key)
LEFT JOIN leader l USING (group_key)
LEFT JOIN (
    SELECT group_key, min(latency_ns) AS latency_ns FROM reference_lines WHERE kind = 'bound' GROUP BY ALL
) bound USING (group_key);

-- The names in the data, by the form in which a search's words are looked up. `term` finds their groups.
CREATE OR REPLACE TABLE core.names AS
SELECT DISTINCT 'alias' AS kind, lower(name) AS key, 'alias:' || key AS term, name
FROM (SELECT unnest(aliases || [problem_key]) AS name FROM problems)
UNION ALL
SELECT DISTINCT 'name', lower(benchmark), 'name:' || lower(benchmark), benchmark FROM problems
UNION ALL
SELECT DISTINCT 'model', core.squashed(name), 'model:' || name, name FROM (SELECT unnest(models) AS name FROM problems)
UNION ALL
SELECT 'entrant', core.squashed(name), 'entrant:' || core.squashed(name), name
FROM (SELECT DISTINCT implementation AS name FROM core.standing JOIN core.versions USING (version))
WHERE core.squashed(name) <> '';
