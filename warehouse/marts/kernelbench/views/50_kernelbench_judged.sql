-- Adds the candidates of `kernelhouse evaluate` to the tables of 50_kernelbench_inputs.sql. Each brings its own
-- baseline: the reference, timed in the same campaign.

-- Campaigns of one name and setup are one evaluation, in which a sample's newest verdict counts.
CREATE TABLE core.kernelbench_judged AS
WITH numbered AS (
    -- Users' own references are the problems of a level 0.
    SELECT * EXCLUDE (private, claim) REPLACE (
               coalesce(level, 0) AS level,
               coalesce(problem_id, dense_rank() OVER (PARTITION BY level ORDER BY code)) AS problem_id),
           format('evaluate on {}, atol {:g}, rtol {:g}', coalesce(machine, device), atol, rtol) AS method
    FROM core.evaluations
)
SELECT *, md5(json_array(name, host, level, revision, precision, method))[:12] AS evaluation_id
FROM numbered
QUALIFY 1 = row_number() OVER (
    PARTITION BY evaluation_id, problem_id, sample_id ORDER BY observed_at DESC, first_seen_at DESC, run_digest);

-- An unjudged sample is neither right nor wrong, so it counts as missing.
CREATE TEMP VIEW judged_samples AS
SELECT *, verdict <> 'compile_error' AS compiled, verdict = 'correct' AS correct, time_ns / 1e6 AS mean_ms
FROM core.kernelbench_judged WHERE verdict <> 'unjudged';

INSERT INTO core.kernelbench_samples BY NAME
SELECT evaluation_id, name, level, problem_id, sample_id, compiled, correct, s.time_ns, s.run_digest, s.group_key,
       measured_low_ns, measured_high_ns, noise
FROM judged_samples s JOIN core.versions USING (version);

INSERT INTO core.kernelbench_evaluations BY NAME
SELECT evaluation_id, name, model, host, level, revision, precision, method, source,
       list_sort(list_distinct(list(hardware))) AS gpus
FROM judged_samples GROUP BY ALL;

INSERT INTO core.kernelbench_lines SELECT DISTINCT evaluation_id, unnest(['torch-eager', NULL]) FROM judged_samples;

INSERT INTO core.kernelbench_problems
SELECT evaluation_id, problem_id FROM core.kernelbench_judged SEMI JOIN judged_samples USING (evaluation_id)
UNION
SELECT evaluation_id, unnest(range(1, core.kernelbench_level_size(level) + 1)) FROM judged_samples;

-- None is suspect: the harness has made its own checks.
INSERT INTO core.kernelbench_verdicts BY NAME
SELECT evaluation_id, baseline, problem_id, sample_id, compiled, correct, hardware, run_digest, mean_ms AS runtime_ms,
       CASE WHEN baseline IS NOT NULL THEN reference_ns / 1e6 END AS baseline_ms,
       CASE WHEN baseline IS NOT NULL THEN speedup END AS speedup
FROM judged_samples JOIN core.kernelbench_lines USING (evaluation_id);

DROP VIEW judged_samples;
