CREATE VIEW kernelbench_speedups AS
SELECT e.name, e.level, v.problem_id, v.sample_id, v.baseline, v.compiled, v.correct, v.runtime_ms, v.baseline_ms,
       v.speedup, v.suspect, e.host, v.hardware, e.revision, e.precision, evaluation_id, v.run_digest,
       v.baseline_digest, e.source, CASE WHEN v.suspect IS NULL THEN v.unchecked END AS unchecked
FROM core.kernelbench_verdicts v JOIN core.kernelbench_evaluations e USING (evaluation_id)
WHERE v.baseline_digest IS NOT NULL;

-- One row for each evaluation, baseline and problem of the level, with the best of samples 0 to k − 1.
CREATE MACRO core.kernelbench_outcomes(k) AS TABLE
SELECT l.evaluation_id, l.baseline, p.problem_id,
       max(speedup) FILTER (sample_id < k) AS speedup,
       max(speedup) FILTER (sample_id < k AND suspect IS NULL) AS trusted_speedup,
       count(suspect) FILTER (sample_id < k) AS suspects,
       l.baseline IS NOT NULL AND max(speedup) FILTER (sample_id < k) IS NULL
           AND coalesce(bool_or(correct) FILTER (sample_id < k), bool_or(correct), false) AS unpaired,
       count(sample_id) FILTER (sample_id < k) = 0 AS missing,
       count(*) FILTER (sample_id < k AND compiled) > 0 AS compiled,
       count(*) FILTER (sample_id < k AND correct) > 0 AS correct,
       count(*) FILTER (sample_id < k AND correct AND suspect IS NULL) > 0 AS trusted_correct,
       arg_max_null(unchecked, speedup) FILTER (sample_id < k AND suspect IS NULL) AS unchecked,
       coalesce(list(DISTINCT suspect) FILTER (sample_id < k AND suspect IS NOT NULL), []) AS doubts,
       count(*) FILTER (sample_id < k AND weak_at_some_revision) > 0 AS weak_at_some_revision
FROM core.kernelbench_lines l
JOIN core.kernelbench_problems p USING (evaluation_id)
LEFT JOIN core.kernelbench_verdicts v
  ON v.evaluation_id = l.evaluation_id AND v.problem_id = p.problem_id AND v.baseline IS NOT DISTINCT FROM l.baseline
GROUP BY l.evaluation_id, l.baseline, p.problem_id;

CREATE MACRO kernelbench_best_of(k) AS TABLE
SELECT * EXCLUDE (doubts, weak_at_some_revision) FROM core.kernelbench_outcomes(k) WHERE baseline IS NOT NULL;

-- The share of problems whose speed-up is over p. `speedups` has an item for each problem, null if it failed.
CREATE MACRO core.fast_p(speedups, p) AS len(list_filter(speedups, lambda s: s > p)) / nullif(len(speedups), 0);

CREATE VIEW kernelbench_scores AS
SELECT e.name, e.level, b.baseline,
       count(*) AS problems,
       core.fast_p(list(speedup), 0) AS fast_0,
       core.fast_p(list(speedup), 1) AS fast_1,
       core.fast_p(list(speedup), 2) AS fast_2,
       exp(avg(ln(speedup) ORDER BY problem_id)) AS geomean_speedup,
       count(*) FILTER (unpaired) AS unpaired,
       sum(suspects)::BIGINT AS suspects,
       core.fast_p(list(trusted_speedup), 0) AS trusted_fast_0,
       core.fast_p(list(trusted_speedup), 1) AS trusted_fast_1,
       core.fast_p(list(trusted_speedup), 2) AS trusted_fast_2,
       exp(avg(ln(trusted_speedup) ORDER BY problem_id)) AS trusted_geomean_speedup,
       CASE WHEN e.precision IS NULL THEN ['precision_unknown'] ELSE [] END AS findings,
       e.host, e.revision, e.precision, e.evaluation_id,
       e.source,
       count(*) FILTER (missing) AS missing,
       count(unchecked) AS unchecked
FROM kernelbench_best_of(1) b JOIN core.kernelbench_evaluations e USING (evaluation_id)
GROUP BY ALL;

-- The chance that k of n samples include one of the c that are correct: 1 − C(n − c, k) / C(n, k).
CREATE MACRO core.pass_at_k(n, c, k) AS
1 - list_aggregate(list_transform(range(k), lambda i: greatest(n - c - i, 0) / (n - i)), 'product');

-- pass@k for each k that every evaluated problem has the samples for. As in KernelBench,
-- the average is over those problems only.
CREATE VIEW kernelbench_pass_at_k AS
WITH problems AS (
    SELECT evaluation_id, name, level, problem_id, count(*) AS n, count(*) FILTER (correct) AS c,
           min(count(*)) OVER (PARTITION BY evaluation_id) AS fewest
    FROM core.kernelbench_samples GROUP BY evaluation_id, name, level, problem_id
)
SELECT name, level, k,
       avg(core.pass_at_k(n, c, k) ORDER BY problem_id) AS pass_at_k, evaluation_id, source
FROM (SELECT *, unnest(range(1, fewest + 1)) AS k FROM problems)
JOIN (SELECT evaluation_id, source FROM core.kernelbench_evaluations) USING (evaluation_id)
GROUP BY ALL;

-- Each evaluation's sets of baselines, the nearest first.
CREATE VIEW core.kernelbench_nearest AS
SELECT *, row_number() OVER (
           PARTITION BY evaluation_id
           ORDER BY len(differences) > 0, same_gpu DESC, same_host DESC, len(differences), origin, host, differences,
                    baseline) AS place
FROM core.kernelbench_matches;

CREATE VIEW kernelbench_evaluations AS
WITH counts AS (
    SELECT evaluation_id, count(DISTINCT problem_id) AS problems, count(*) AS samples,
           count(*) FILTER (compiled) AS compiled, count(*) FILTER (correct) AS correct,
           count(*) FILTER (sample_id = 0) AS first_samples,
           count(*) FILTER (sample_id = 0 AND compiled) AS first_compiled,
           count(*) FILTER (sample_id = 0 AND correct) AS first_correct
    FROM core.kernelbench_samples GROUP BY evaluation_id
)
SELECT e.name, e.level, c.problems, c.samples, c.compiled, c.correct,
       (SELECT count(*) FROM core.kernelbench_files f JOIN core.rejects USING (series)
        WHERE f.evaluation_id = e.evaluation_id AND NOT f.superseded) AS rejected,
       c.first_compiled / level_problems AS compile_rate,
       c.first_correct / level_problems AS correct_rate,
       p.pass_at_k AS pass_at_1,
       CASE WHEN e.source = 'evaluate-local' THEN NULL
            WHEN n.evaluation_id IS NULL THEN format('No baseline of level {} is loaded.', e.level)
            WHEN NOT n.same_gpu AND NOT n.same_host
            THEN format('No baseline has its host ({}) or its GPU ({}).', e.host, coalesce(e.gpus[1], 'unknown'))
            WHEN len(n.differences) > 0
            THEN format('No baseline matches. The nearest differs in {}.', array_to_string(n.differences, ', '))
       END AS why_no_speedup,
       e.host, e.gpus, e.revision, e.precision, e.evaluation_id,
       e.source,
       e.model, level_problems, level_problems - c.first_samples AS missing, e.method
FROM core.kernelbench_evaluations e
JOIN counts c USING (evaluation_id)
JOIN (SELECT evaluation_id, count(*) AS level_problems FROM core.kernelbench_problems GROUP BY ALL) USING (evaluation_id)
JOIN (FROM kernelbench_pass_at_k WHERE k = 1) p USING (evaluation_id)
LEFT JOIN (FROM core.kernelbench_nearest WHERE place = 1) n USING (evaluation_id);
