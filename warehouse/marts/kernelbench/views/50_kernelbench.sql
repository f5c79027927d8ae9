-- Stored: they are small, and every score reads them.

-- Each record of each imported evaluation file.
CREATE TEMP TABLE evaluation_records AS
SELECT r.details ->> 'name' AS name,
       g.facets ->> 'host' AS host,
       (g.facets ->> 'level')::INTEGER AS level,
       g.facets ->> 'revision' AS revision,
       g.facets ->> 'precision' AS precision,
       md5(json_array(name, host, level, revision, precision))[:12] AS evaluation_id,
       (g.facets ->> 'problem_id')::BIGINT AS problem_id,
       (r.details ->> 'sample_id')::BIGINT AS sample_id,
       r.hardware,
       (r.details ->> 'compiled')::BOOLEAN AS compiled,
       (r.details ->> 'correct')::BOOLEAN AS correct,
       (r.details ->> 'mean_ms')::DOUBLE AS mean_ms,
       r.details ->> 'code' AS code,
       r.run_digest IN (SELECT run_digest FROM core.findings WHERE code = 'excessive_speedup') AS flagged,
       r.run_digest, i.series, i.url
FROM core.results r JOIN core.groups g USING (group_key) JOIN core.sightings i USING (version)
WHERE r.family = 'kernelbench_user_timing' AND (r.details ->> 'role') = 'sample';

-- Files with no sample in common are shards of one evaluation. Of two that overlap, the newer wins whole.
CREATE TABLE core.kernelbench_files AS
SELECT evaluation_id, name, series, url, bool_or(series < newest) AS superseded
FROM (SELECT *, max(series) OVER (PARTITION BY evaluation_id, problem_id, sample_id) AS newest FROM evaluation_records)
GROUP BY ALL;

CREATE TABLE core.kernelbench_samples AS
SELECT * EXCLUDE (series, url) FROM evaluation_records
SEMI JOIN (FROM core.kernelbench_files WHERE NOT superseded) USING (evaluation_id, series);

-- The newest baseline of each mode, from users' files and from each fetched revision of the repository.
CREATE TABLE core.kernelbench_baselines AS
SELECT g.facets ->> 'host' AS host,
       (g.facets ->> 'level')::INTEGER AS level,
       coalesce(g.facets ->> 'revision', s.options ->> 'revision') AS revision,
       g.facets ->> 'precision' AS precision,
       v.implementation AS baseline,
       (v.details ->> 'problem_id')::BIGINT AS problem_id,
       g.hardware,
       (v.details ->> 'mean_ms')::DOUBLE AS mean_ms,
       v.details ->> 'code' AS code,
       v.run_digest IN (SELECT run_digest FROM core.findings WHERE code = 'stale_problem') AS stale,
       v.run_digest
FROM core.versions v
JOIN core.groups g USING (group_key)
JOIN core.sightings i USING (version)
JOIN (
    SELECT series, options, max(number) AS number FROM core.snapshots WHERE in_force GROUP BY ALL
) s ON s.series = i.series AND s.number BETWEEN i.first_number AND i.last_number
WHERE g.source = 'kernelbench' AND (v.details ->> 'role') = 'baseline' AND NOT v.is_sample
  AND (g.family = 'kernelbench_baseline_timing' OR v.version IN (SELECT version FROM core.standing))
QUALIFY 1 = row_number() OVER (
    PARTITION BY host, level, revision, precision, baseline, problem_id, g.hardware ORDER BY s.number DESC, v.version DESC);

CREATE VIEW core.kernelbench_evaluations AS
SELECT evaluation_id, name, host, level, revision, precision,
       list_sort(list_distinct(list(hardware))) AS gpus
FROM core.kernelbench_samples GROUP BY ALL;

-- Each evaluation beside each set of baselines of its level, with the facets that differ.
CREATE VIEW core.kernelbench_matches AS
SELECT e.evaluation_id, b.host, b.level, b.revision, b.precision, b.baseline,
       list_filter([
           CASE WHEN e.host IS DISTINCT FROM b.host THEN format('host ({} against {})', e.host, b.host) END,
           CASE WHEN NOT list_has_any(e.gpus, b.gpus) THEN format('GPU ({} against {})',
               coalesce(e.gpus[1], 'unknown'), coalesce(b.gpus[1], 'unknown')) END,
           CASE WHEN e.revision IS DISTINCT FROM b.revision THEN format('revision ({} against {})',
               coalesce(e.revision[:12], 'undeclared'), coalesce(b.revision[:12], 'undeclared')) END,
           CASE WHEN e.precision IS DISTINCT FROM b.precision THEN format('precision ({} against {})',
               coalesce(e.precision, 'undeclared'), coalesce(b.precision, 'undeclared')) END
       ], lambda difference: difference IS NOT NULL) AS differences,
       list_has_any(e.gpus, b.gpus) AS same_gpu
FROM core.kernelbench_evaluations e
JOIN (
    SELECT host, level, revision, precision, baseline, list_sort(list_distinct(list(hardware))) AS gpus
    FROM core.kernelbench_baselines GROUP BY ALL
) b USING (level);

-- Each problem's baseline time for each evaluation. `best` is the faster of eager and compiled.
CREATE VIEW core.kernelbench_targets AS
WITH matching AS (
    SELECT m.evaluation_id, b.baseline, b.problem_id, b.hardware, b.mean_ms, b.code, b.stale, b.run_digest
    FROM core.kernelbench_matches m
    JOIN core.kernelbench_baselines b
      ON (b.host, b.level, b.baseline) = (m.host, m.level, m.baseline)
     AND b.revision IS NOT DISTINCT FROM m.revision AND b.precision IS NOT DISTINCT FROM m.precision
    WHERE len(m.differences) = 0
)
FROM matching
UNION ALL
SELECT * REPLACE ('best' AS baseline) FROM matching
QUALIFY count(DISTINCT baseline) OVER (PARTITION BY evaluation_id) > 1
    AND 1 = row_number() OVER (PARTITION BY evaluation_id, problem_id, hardware ORDER BY mean_ms NULLS LAST, baseline);

CREATE VIEW kernelbench_speedups AS
SELECT s.name, s.level, s.problem_id, s.sample_id, t.baseline, s.compiled, s.correct,
       s.mean_ms AS runtime_ms,
       t.mean_ms AS baseline_ms,
       CASE WHEN s.correct THEN t.mean_ms / s.mean_ms END AS speedup,
       CASE WHEN s.flagged THEN 'excessive_speedup'
            WHEN coalesce(s.code <> t.code, t.stale) THEN 'stale_problem' END AS suspect,
       s.host, s.hardware, s.revision, s.precision, s.evaluation_id, s.run_digest,
       t.run_digest AS baseline_digest,
       'kernelbench' AS source
FROM core.kernelbench_samples s
JOIN core.kernelbench_targets t USING (evaluation_id, problem_id)
-- A sample that never ran names no GPU, and still counts as a failure.
WHERE s.hardware = t.hardware OR (s.hardware IS NULL AND NOT s.correct);

-- One row for every problem of the evaluation or its baseline, with the best of the first k samples.
-- A problem with no evaluation, or no correct sample, has no speed-up.
CREATE MACRO kernelbench_best_of(k) AS TABLE
WITH problems AS (
    SELECT evaluation_id, baseline, problem_id FROM core.kernelbench_targets
    UNION
    SELECT evaluation_id, baseline, problem_id
    FROM core.kernelbench_samples
    JOIN (SELECT DISTINCT evaluation_id, baseline FROM core.kernelbench_targets) USING (evaluation_id)
)
SELECT evaluation_id, baseline, problem_id,
       max(s.speedup) AS speedup,
       max(s.speedup) FILTER (s.suspect IS NULL) AS trusted_speedup,
       count(s.suspect) AS suspects,
       max(s.speedup) IS NULL AND coalesce(bool_or(unfailed), false) AS unpaired
FROM problems
LEFT JOIN (FROM kernelbench_speedups WHERE sample_id < k) s USING (evaluation_id, baseline, problem_id)
LEFT JOIN (
    SELECT evaluation_id, problem_id, coalesce(bool_or(correct) FILTER (sample_id < k), bool_or(correct)) AS unfailed
    FROM core.kernelbench_samples GROUP BY ALL
) USING (evaluation_id, problem_id)
GROUP BY ALL;

CREATE VIEW kernelbench_scores AS
SELECT e.name, e.level, b.baseline,
       count(*) AS problems,
       count(*) FILTER (speedup > 0) / count(*) AS fast_0,
       count(*) FILTER (speedup > 1) / count(*) AS fast_1,
       count(*) FILTER (speedup > 2) / count(*) AS fast_2,
       exp(avg(ln(speedup) ORDER BY problem_id)) AS geomean_speedup,
       count(*) FILTER (unpaired) AS unpaired,
       sum(suspects)::BIGINT AS suspects,
       count(*) FILTER (trusted_speedup > 0) / count(*) AS trusted_fast_0,
       count(*) FILTER (trusted_speedup > 1) / count(*) AS trusted_fast_1,
       count(*) FILTER (trusted_speedup > 2) / count(*) AS trusted_fast_2,
       exp(avg(ln(trusted_speedup) ORDER BY problem_id)) AS trusted_geomean_speedup,
       CASE WHEN e.precision IS NULL THEN ['precision_unknown'] ELSE [] END AS findings,
       e.host, e.revision, e.precision, e.evaluation_id,
       'kernelbench' AS source
FROM kernelbench_best_of(1) b JOIN core.kernelbench_evaluations e USING (evaluation_id)
GROUP BY ALL;

-- 1 − C(n − c, k) / C(n, k), averaged over problems, for each k that every problem has samples for.
CREATE VIEW kernelbench_pass_at_k AS
WITH problems AS (
    SELECT evaluation_id, name, level, problem_id, count(*) AS n, count(*) FILTER (correct) AS c,
           min(count(*)) OVER (PARTITION BY evaluation_id) AS fewest
    FROM core.kernelbench_samples GROUP BY evaluation_id, name, level, problem_id
)
SELECT name, level, k,
       avg(1 - list_aggregate(list_transform(range(k), lambda i: greatest(n - c - i, 0) / (n - i)), 'product')
           ORDER BY problem_id) AS pass_at_k,
       evaluation_id, 'kernelbench' AS source
FROM (SELECT *, unnest(range(1, fewest + 1)) AS k FROM problems)
GROUP BY ALL;

CREATE VIEW kernelbench_evaluations AS
WITH counts AS (
    SELECT evaluation_id, count(DISTINCT problem_id) AS problems, count(*) AS samples,
           count(*) FILTER (compiled) AS compiled, count(*) FILTER (correct) AS correct
    FROM core.kernelbench_samples GROUP BY evaluation_id
),
nearest AS (
    FROM core.kernelbench_matches
    QUALIFY 1 = row_number() OVER (
        PARTITION BY evaluation_id ORDER BY len(differences) > 0, same_gpu DESC, len(differences), host, differences)
)
SELECT e.name, e.level, c.problems, c.samples, c.compiled, c.correct,
       (SELECT count(*) FROM core.kernelbench_files f JOIN core.rejects USING (series)
        WHERE f.evaluation_id = e.evaluation_id AND NOT f.superseded) AS rejected,
       c.compiled / c.samples AS compile_rate,
       c.correct / c.samples AS correct_rate,
       p.pass_at_k AS pass_at_1,
       CASE WHEN n.evaluation_id IS NULL THEN format('No baseline of level {} is loaded.', e.level)
            WHEN len(n.differences) > 0
            THEN format('No baseline matches. The nearest differs in {}.', array_to_string(n.differences, ', '))
       END AS why_no_speedup,
       e.host, e.gpus, e.revision, e.precision, e.evaluation_id,
       'kernelbench' AS source
FROM core.kernelbench_evaluations e
JOIN counts c USING (evaluation_id)
JOIN (FROM kernelbench_pass_at_k WHERE k = 1) p USING (evaluation_id)
LEFT JOIN nearest n USING (evaluation_id);
