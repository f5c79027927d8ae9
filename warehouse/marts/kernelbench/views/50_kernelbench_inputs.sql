-- Evaluations, baselines, and which belong together. Stored, since every score reads them.

-- Each record of each imported evaluation file.
CREATE TEMP TABLE evaluation_records AS
SELECT r.details ->> 'name' AS name,
       coalesce(r.details ->> 'model', name) AS model,
       g.facets ->> 'host' AS host,
       (g.facets ->> 'level')::INTEGER AS level,
       g.facets ->> 'revision' AS revision,
       g.facets ->> 'precision' AS precision,
       md5(json_array(name, host, level, revision, precision))[:12] AS evaluation_id,
       (g.facets ->> 'problem_id')::BIGINT AS problem_id,
       (r.details ->> 'sample_id')::BIGINT AS sample_id,
       g.hardware,
       (r.details ->> 'compiled')::BOOLEAN AS compiled,
       (r.details ->> 'correct')::BOOLEAN AS correct,
       (r.details ->> 'mean_ms')::DOUBLE AS mean_ms,
       r.details ->> 'code' AS code,
       (r.details ->> 'level_size')::BIGINT AS level_size,
       r.time_ns, r.measured_low_ns, r.measured_high_ns, r.noise, r.run_digest, g.group_key, i.series, i.url
FROM core.versions r JOIN core.groups g USING (group_key) JOIN core.sightings i USING (version)
WHERE g.family = 'kernelbench_user_timing' AND (r.details ->> 'role') = 'sample';

-- Files with no sample in common are shards of one evaluation. If two overlap, only the newer is used.
CREATE TABLE core.kernelbench_files AS
SELECT evaluation_id, name, series, url, bool_or(series < newest) AS superseded
FROM (SELECT *, max(series) OVER (PARTITION BY evaluation_id, problem_id, sample_id) AS newest FROM evaluation_records)
GROUP BY ALL;

CREATE TABLE core.kernelbench_samples AS
SELECT * EXCLUDE (series, url) FROM evaluation_records
SEMI JOIN (FROM core.kernelbench_files WHERE NOT superseded) USING (evaluation_id, series);

CREATE MACRO core.kernelbench_level_size(level) AS
CASE level WHEN 1 THEN 100 WHEN 2 THEN 100 WHEN 3 THEN 50 WHEN 4 THEN 20 ELSE 0 END;

CREATE TABLE core.kernelbench_evaluations AS
SELECT evaluation_id, name, host, level, revision, precision, min(model) AS model,
       list_sort(list_distinct(list(hardware))) AS gpus,
       count(mean_ms) > 0 AS timed,
       coalesce(max(level_size), core.kernelbench_level_size(level)) AS level_size,
       'imported' AS method, 'kernelbench' AS source
FROM core.kernelbench_samples GROUP BY evaluation_id, name, host, level, revision, precision;

-- Timings of the reference models: from users' files, from each fetched revision, and from users' reruns.
CREATE TABLE core.kernelbench_baselines AS
SELECT CASE g.family WHEN 'kernelbench_baseline_timing' THEN 'repository' ELSE 'file' END AS origin,
       g.facets ->> 'host' AS host,
       (g.facets ->> 'level')::INTEGER AS level,
       coalesce(g.facets ->> 'revision', s.options ->> 'revision') AS revision,
       -- The repository's files declare no precision. Reruns show that they are fp32.
       CASE origin WHEN 'repository' THEN 'fp32' ELSE g.facets ->> 'precision' END AS precision,
       v.implementation AS baseline,
       (v.details ->> 'problem_id')::BIGINT AS problem_id,
       g.hardware,
       (v.details ->> 'mean_ms')::DOUBLE AS mean_ms,
       v.details ->> 'code' AS code,
       v.run_digest IN (SELECT run_digest FROM core.findings WHERE code = 'stale_problem') AS stale,
       v.details ->> 'name' AS name,
       s.added_at, s.number, v.run_digest
FROM core.versions v
JOIN core.groups g USING (group_key)
JOIN core.sightings i USING (version)
JOIN (
    SELECT series, options, max(number) AS number, max(added_at) AS added_at
    FROM (SELECT *, min(fetched_at) OVER (PARTITION BY refresh) AS added_at FROM core.snapshots WHERE in_force)
    GROUP BY ALL
) s ON s.series = i.series AND s.number BETWEEN i.first_number AND i.last_number
WHERE g.source = 'kernelbench' AND (v.details ->> 'role') = 'baseline' AND NOT v.is_sample
  AND (g.facets ->> 'level') IN (SELECT level::VARCHAR FROM core.kernelbench_evaluations)
  AND (g.family = 'kernelbench_baseline_timing' OR v.version IN (SELECT version FROM core.standing))
UNION ALL
SELECT 'rerun', host, level, revision, precision, mode, problem_id, hardware, mean_ms, code, false, NULL,
       observed_at, 0, run_digest
FROM core.kernelbench_reruns WHERE NOT bundled;

-- Each evaluation beside each set of baselines of its level, with the facets that differ.
CREATE TABLE core.kernelbench_matches AS
SELECT e.evaluation_id, b.*,
       e.host = b.host AS same_host,
       -- An evaluation in which nothing ran names no GPU, and still scores 0.
       list_has_any(e.gpus, b.gpus) OR (len(e.gpus) = 0 AND NOT e.timed) AS same_gpu,
       e.revision IS NOT DISTINCT FROM b.revision AS same_revision,
       -- fp32 is KernelBench's default. A score that rests on that carries precision_unknown.
       coalesce(e.precision, CASE WHEN b.origin <> 'file' THEN 'fp32' END) IS NOT DISTINCT FROM b.precision
           AS same_precision,
       list_filter([
           CASE WHEN NOT same_host THEN format('host ({} against {})', e.host, b.host) END,
           CASE WHEN NOT same_gpu THEN format('GPU ({} against {})',
               coalesce(e.gpus[1], 'unknown'), coalesce(b.gpus[1], 'unknown')) END,
           CASE WHEN NOT same_revision THEN format('revision ({} against {})',
               coalesce(e.revision[:12], 'undeclared'), coalesce(b.revision[:12], 'undeclared')) END,
           CASE WHEN NOT same_precision THEN format('precision ({} against {})',
               coalesce(e.precision, 'undeclared'), coalesce(b.precision, 'undeclared')) END
       ], lambda difference: difference IS NOT NULL) AS differences
FROM core.kernelbench_evaluations e
JOIN (
    SELECT origin, host, level, revision, precision, baseline, list_sort(list_distinct(list(hardware))) AS gpus
    FROM core.kernelbench_baselines GROUP BY ALL
) b USING (level);

-- Each problem's baseline time for each evaluation. `best` is the fastest of several modes.
CREATE TABLE core.kernelbench_targets AS
WITH matching AS MATERIALIZED (
    SELECT m.evaluation_id, b.baseline, b.problem_id, b.hardware, b.mean_ms, b.code, b.stale, b.run_digest
    FROM core.kernelbench_matches m
    JOIN core.kernelbench_evaluations e USING (evaluation_id)
    JOIN core.kernelbench_baselines b
      ON (b.origin, b.host, b.level, b.baseline) = (m.origin, m.host, m.level, m.baseline)
     AND b.revision IS NOT DISTINCT FROM m.revision AND b.precision IS NOT DISTINCT FROM m.precision
    WHERE len(m.differences) = 0
    -- The user's own timing, then the newest, and within one import the one from the evaluation's folder.
    QUALIFY 1 = row_number() OVER (
        PARTITION BY m.evaluation_id, b.baseline, b.problem_id, b.hardware
        ORDER BY b.mean_ms IS NULL, b.origin = 'repository', b.added_at DESC, b.name IS DISTINCT FROM e.name,
                 b.number DESC, b.run_digest)
)
FROM matching
UNION ALL
SELECT * REPLACE ('best' AS baseline) FROM matching
QUALIFY count(DISTINCT baseline) OVER (PARTITION BY evaluation_id) > 1
    AND 1 = row_number() OVER (PARTITION BY evaluation_id, problem_id, hardware ORDER BY mean_ms NULLS LAST, baseline);

-- The denominator of every rate: the problems in the table `known`, filled up to the size of each
-- evaluation's level.
CREATE TEMP MACRO whole_levels(known) AS TABLE
SELECT evaluation_id, problem_id
FROM (
    SELECT evaluation_id, problem_id, bool_or(is_known) AS is_known
    FROM (
        SELECT evaluation_id, problem_id, true AS is_known FROM query_table(known)
        UNION ALL
        SELECT evaluation_id, unnest(range(1, level_size + 1)), false
        FROM core.kernelbench_evaluations SEMI JOIN query_table(known) USING (evaluation_id)
    )
    GROUP BY ALL
)
JOIN core.kernelbench_evaluations USING (evaluation_id)
QUALIFY is_known OR level_size >= row_number() OVER (PARTITION BY evaluation_id ORDER BY NOT is_known, problem_id);

-- Those that an evaluation or its baselines have.
CREATE TABLE core.kernelbench_problems AS
WITH seen AS (
    SELECT evaluation_id, problem_id FROM core.kernelbench_samples
    UNION ALL SELECT evaluation_id, problem_id FROM core.kernelbench_targets
)
FROM whole_levels('seen');

-- Each evaluation's matching baselines, and a null one for the rates that need none.
CREATE TABLE core.kernelbench_lines AS
SELECT DISTINCT evaluation_id, baseline FROM core.kernelbench_targets
UNION ALL
SELECT evaluation_id, NULL FROM core.kernelbench_evaluations;

-- Each sample against each of those baselines, with its speed-up and why it is suspect, if it is.
CREATE TABLE core.kernelbench_verdicts AS
WITH weak AS MATERIALIZED (
    -- A check that lets a wrong kernel through at 1e-4 does so at 1e-2 too, but not the other way round.
    SELECT evaluation_id, problem_id, a.code, bool_or(zeros_pass) AS zeros_pass,
           arg_max(run_digest, (zeros_pass, run_digest)) AS audit_digest
    FROM core.kernelbench_audit a JOIN core.kernelbench_evaluations e USING (level)
    WHERE (zeros_pass OR ignores_inputs) AND (a.precision IN ('fp32', 'tf32') OR e.precision IN ('fp16', 'bf16'))
    GROUP BY ALL
),
-- With no declared revision, the problem's code is known only from a matching rerun of a plain folder.
samples AS (
    SELECT s.* REPLACE (coalesce(s.code, t.code) AS code), s.code IS NOT NULL AS code_is_declared
    FROM core.kernelbench_samples s
    LEFT JOIN (
        SELECT evaluation_id, problem_id, min(code) AS code FROM core.kernelbench_targets WHERE NOT stale GROUP BY ALL
    ) t USING (evaluation_id, problem_id)
)
SELECT s.evaluation_id, l.baseline, s.problem_id, s.sample_id, s.compiled, s.correct, s.hardware, s.run_digest,
       s.mean_ms AS runtime_ms, t.mean_ms AS baseline_ms, t.run_digest AS baseline_digest, w.audit_digest,
       CASE WHEN s.correct THEN t.mean_ms / s.mean_ms END AS speedup,
       CASE WHEN NOT s.correct THEN NULL
            WHEN w.zeros_pass THEN 'zeros_pass'
            WHEN w.code IS NOT NULL THEN 'ignores_inputs'
            WHEN s.run_digest IN (SELECT run_digest FROM core.findings WHERE code = 'beats_peak') THEN 'beats_peak'
            -- KernelBench's own threshold. Its older files lack the flag.
            WHEN speedup > 10 OR s.run_digest IN (SELECT run_digest FROM core.findings WHERE code = 'excessive_speedup')
                THEN 'excessive_speedup'
            WHEN coalesce(s.code <> t.code, t.stale) THEN 'stale_problem' END AS suspect,
       CASE WHEN speedup IS NULL THEN NULL
            WHEN limits.group_key IS NOT NULL THEN limits.unchecked
            WHEN s.code_is_declared THEN 'unknown_work' ELSE 'unknown_sizes' END AS unchecked,
       s.correct AND s.code IS NULL AND (s.evaluation_id, s.problem_id) IN (SELECT (evaluation_id, problem_id) FROM weak)
           AS weak_at_some_revision
FROM samples s
JOIN core.kernelbench_lines l USING (evaluation_id)
LEFT JOIN core.limits USING (group_key)
LEFT JOIN weak w ON w.evaluation_id = s.evaluation_id AND w.problem_id = s.problem_id AND w.code = s.code
LEFT JOIN core.kernelbench_targets t
  ON t.evaluation_id = s.evaluation_id AND t.problem_id = s.problem_id AND t.baseline = l.baseline
 -- A sample that never ran names no GPU, and still counts as a failure.
 AND (s.hardware = t.hardware OR (s.hardware IS NULL AND NOT s.correct));
