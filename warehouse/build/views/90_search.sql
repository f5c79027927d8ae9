-- All that `find` and `best` read, a row for each group and for each problem that has none.
-- warehouse/queries/search_terms.py says which terms a search's words stand for.
-- It can be run again, after the standing has been replaced.

-- It keeps `|`, which separates a problem's names.
CREATE OR REPLACE MACRO core.squashed(text) AS regexp_replace(lower(text), '[^\pL\pN|]', '', 'g');

CREATE OR REPLACE TABLE core.flagged AS
SELECT run_digest, list(DISTINCT code ORDER BY code) AS codes FROM core.findings GROUP BY run_digest;

-- The verdicts of the reruns of each run that were on the same code and GPU.
CREATE OR REPLACE TABLE core.replicated AS
SELECT run_digest, list(DISTINCT verdict ORDER BY verdict) AS verdicts,
       min(caveat) FILTER (verdict = 'differs') AS caveat
FROM core.replication_marks WHERE verdict IN ('reproduced', 'differs') GROUP BY run_digest;

CREATE OR REPLACE TEMP MACRO term_lines(kind, names) AS
CASE WHEN len(names) > 0 THEN kind || array_to_string(names, chr(10) || kind) END;

CREATE OR REPLACE TEMP TABLE searchable AS
SELECT p.* EXCLUDE (details, compute_dtypes), g.group_key, g.family, g.hardware, g.title, g.device, g.architecture,
       g.ranked_by, g.facets ->> 'unit' AS score_unit, g.runs, g.entrants,
       -- The family's current stack, if this group was measured on an earlier one. v1.10 comes after v1.9.
       CASE WHEN stack IS NOT NULL THEN nullif(arg_max(stack, (
           list_transform(regexp_extract_all(stack, '[0-9]+'), lambda part: part::DOUBLE), stack
       )) FILTER (stack IS NOT NULL) OVER (PARTITION BY g.family), stack) END AS newer_stack,
       CASE WHEN (g.facets ->> 'precision') IS NOT NULL THEN [g.facets ->> 'precision']
            WHEN len(p.compute_dtypes) > 0 THEN p.compute_dtypes ELSE p.dtypes END AS compute_dtypes,
       p.compute_dtypes[1] AS written_in,
       -- Where a name says fp8, only the tensors say which. Elsewhere such tensors are scales.
       CASE WHEN list_contains(p.compute_dtypes, 'fp8')
            THEN list_filter(p.dtypes, lambda dtype: starts_with(dtype, 'fp8_')) ELSE [] END AS fp8_formats,
       concat_ws('|', p.benchmark, p.source, array_to_string(list_concat(p.keywords, p.models), '|')) AS words,
       coalesce(g.device, g.title, '') AS gpu_name
FROM problems p
LEFT JOIN (
    SELECT g.* EXCLUDE (entrants), n.runs, n.entrants, g.facets ->> 'stack' AS stack
    FROM core.groups g JOIN core.group_sizes n USING (group_key)
) g USING (problem_key);

-- The pattern is slow to compile and to apply, so it is used once, on distinct values.
CREATE OR REPLACE TEMP TABLE texts AS
SELECT original, core.squashed(original) AS text
FROM (SELECT unnest([words, title]) AS original FROM searchable UNION SELECT implementation FROM core.versions);

CREATE OR REPLACE TEMP TABLE entrant_keys AS
SELECT original AS implementation, replace(text, '|', '') AS key
FROM texts SEMI JOIN core.versions ON original = implementation;

CREATE OR REPLACE TABLE core.search AS
WITH gpus AS (
    SELECT gpu_name, architecture, named,
           regexp_replace(architecture, '^(sm_\d+)[a-z]$', '\1') AS generation,
           concat_ws(chr(10), 'arch:' || generation, CASE WHEN NOT named THEN 'only:' || generation END,
               -- The words that `gpu_words` makes of this name. An HBM3 part is an SXM one.
               term_lines('gpu:', regexp_extract_all(regexp_replace(
                   replace(lower(gpu_name), 'hbm3', 'hbm3 sxm'), '(sxm)\d?|(pcie|nvl|rtx)', ' \1\2 ', 'g'), '[a-z0-9]+'))) AS terms
    FROM (SELECT DISTINCT gpu_name, hardware IS NOT NULL AS named, architecture FROM searchable)
),
types AS (
    SELECT compute_dtypes, fp8_formats,
           term_lines('dtype:', flatten(list_transform(compute_dtypes || fp8_formats, lambda dtype:
               [replace(dtype, 'fnuz', ''), CASE WHEN core.bits(dtype) < 16 THEN core.width(dtype) END]))) AS terms
    FROM (SELECT DISTINCT compute_dtypes, fp8_formats FROM searchable)
),
widths AS (SELECT written_in, core.bits(written_in) / 8 AS bytes FROM (SELECT DISTINCT written_in FROM searchable)),
sized AS (
    SELECT problem_key, list_product(list_sort(list(TRY_CAST(value AS DOUBLE)))) AS product
    FROM (SELECT problem_key, unnest(string_split(replace(trim(sizes, '[]'), ' ', ''), ',')) AS value
          FROM (SELECT problem_key, unnest(json_extract_string(axes, '$.*')) AS sizes FROM core.problems))
    GROUP BY problem_key
),
entered AS (
    SELECT group_key, term_lines('entrant:', list_sort(list(key))) AS terms
    FROM (SELECT DISTINCT group_key, implementation FROM core.standing JOIN core.versions USING (version))
    JOIN entrant_keys USING (implementation)
    GROUP BY group_key
),
leader AS (
    SELECT v.group_key, v.run_digest, v.implementation, v.latency_ns, v.time_ns, v.statistic, v.tflops, v.code_url,
           s.ranked_score, s.latency_rank, e.tflops AS work_tflops, e.gbytes_per_s, e.peak_share, e.limited_by,
           f.codes, m.verdicts, m.caveat
    FROM core.standing s
    JOIN core.versions v USING (version)
    LEFT JOIN core.efficiency e USING (version)
    LEFT JOIN core.flagged f ON f.run_digest = v.run_digest
    LEFT JOIN core.replicated m ON m.run_digest = v.run_digest
    WHERE s.leads
    QUALIFY row_number() OVER (PARTITION BY v.group_key ORDER BY v.run_digest, v.version) = 1
)
SELECT p.source, p.benchmark, p.aliases[1] AS label, p.shapes, p.dtypes, p.axes, p.hardware, p.title,
       p.runs, p.entrants, p.family, p.problem_key, p.group_key,
       l.implementation AS leader, l.latency_ns AS leader_latency_ns, l.ranked_score AS leader_score,
       coalesce(l.tflops, l.work_tflops) AS leader_tflops, l.run_digest AS leader_digest,
       p.operation, p.direction, p.models, p.definition, p.suite_cases, p.device, p.architecture,
       p.compute_dtypes, p.ranked_by, p.score_unit,
       l.time_ns AS leader_time_ns, l.latency_rank AS leader_latency_rank,
       l.statistic AS leader_statistic, l.gbytes_per_s AS leader_gbytes_per_s,
       l.peak_share AS leader_peak_share, l.limited_by AS leader_limited_by, bound_ns,
       coalesce(l.codes, []) AS leader_findings, coalesce(l.verdicts, []) AS leader_replications,
       l.caveat AS leader_replication_caveat, l.code_url AS leader_code_url,
       p.newer_stack, lines,
       -- In elements.
       coalesce(p.least_bytes / widths.bytes,
                list_sum(list_transform(map_values(from_json(p.shapes, '"MAP(VARCHAR, DOUBLE[])"')),
                                        lambda shape: list_product(shape))),
                sized.product) AS size,
       texts.text, replace(coalesce(titles.text, ''), '|', '') AS title_text,
       -- A line for each term: searching one string is quicker than searching a list.
       concat_ws(chr(10), '', lower(term_lines('alias:', p.aliases)), 'alias:' || lower(p.problem_key),
                 'name:' || lower(p.benchmark), 'op:' || coalesce(p.operation, 'other'),
                 'pass:' || coalesce(p.direction, 'forward'), term_lines('model:', p.models),
                 entered.terms, gpus.terms, types.terms, '') AS terms
FROM searchable p
JOIN texts ON texts.original = p.words
LEFT JOIN texts titles ON titles.original = p.title
JOIN gpus ON gpus.gpu_name = p.gpu_name AND gpus.named = (p.hardware IS NOT NULL)
         AND gpus.architecture IS NOT DISTINCT FROM p.architecture
LEFT JOIN types USING (compute_dtypes, fp8_formats)
LEFT JOIN widths USING (written_in)
LEFT JOIN sized USING (problem_key)
LEFT JOIN entered USING (group_key)
LEFT JOIN leader l USING (group_key)
LEFT JOIN (
    SELECT group_key, min(latency_ns) FILTER (kind = 'bound') AS bound_ns,
           list({'name': name, 'latency_ns': latency_ns} ORDER BY latency_ns, name) AS lines
    FROM reference_lines GROUP BY group_key
) USING (group_key);

-- The names in the data, by the form in which a search's words are looked up. `term` finds their groups.
CREATE OR REPLACE TABLE core.names AS
SELECT DISTINCT 'alias' AS kind, lower(name) AS key, 'alias:' || key AS term, name
FROM (SELECT unnest(aliases || [problem_key]) AS name FROM problems)
UNION ALL
SELECT DISTINCT 'name', lower(benchmark), 'name:' || lower(benchmark), benchmark FROM problems
UNION ALL
SELECT 'model', replace(name, '-', ''), 'model:' || name, name FROM (SELECT DISTINCT unnest(models) AS name FROM problems)
UNION ALL
SELECT 'entrant', key, 'entrant:' || key, implementation FROM entrant_keys WHERE key <> '';
