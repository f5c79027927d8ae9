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
),
samples AS (
    -- Each campaign counts files of other names from 0, so it is the name that says which sample one is.
    SELECT *, md5(json_array(name, host, level, revision, precision, method))[:12] AS evaluation_id,
           CASE WHEN regexp_matches(file, '(^|/)level_\d+_problem_\d+_sample_\d+_kernel\.py$') THEN sample_id::VARCHAR
                ELSE parse_filename(file) || row_number() OVER (
                    PARTITION BY campaign, name, level, problem_id, parse_filename(file) ORDER BY sample_id) END AS sample
    FROM numbered
),
newest AS (
    SELECT *, min((observed_at, first_seen_at)) OVER own AS first_judged,
           count(DISTINCT source_digest) OVER own > 1 AS replaces_other_code
    FROM samples
    WINDOW own AS (PARTITION BY evaluation_id, problem_id, sample)
    QUALIFY 1 = row_number() OVER (own ORDER BY observed_at DESC, first_seen_at DESC, run_digest)
)
-- If two samples of a problem are left with one number, all are numbered again.
SELECT * EXCLUDE (sample, first_judged) REPLACE (
           CASE WHEN count(DISTINCT sample_id) OVER problem = count(*) OVER problem THEN sample_id
                ELSE row_number() OVER (problem ORDER BY first_judged, sample_id, sample) - 1 END AS sample_id)
FROM newest WINDOW problem AS (PARTITION BY evaluation_id, problem_id);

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
       list_sort(list_distinct(list(hardware))) AS gpus,
       coalesce(arg_max(level_size, (observed_at, first_seen_at, level_size)), core.kernelbench_level_size(level)) AS level_size
FROM judged_samples GROUP BY evaluation_id, name, model, host, level, revision, precision, method, source;

INSERT INTO core.kernelbench_lines SELECT DISTINCT evaluation_id, unnest(['torch-eager', NULL]) FROM judged_samples;

INSERT INTO core.kernelbench_problems FROM whole_levels('core.kernelbench_judged');

-- None is suspect: the harness has made its own checks.
INSERT INTO core.kernelbench_verdicts BY NAME
SELECT evaluation_id, baseline, problem_id, sample_id, compiled, correct, hardware, run_digest, mean_ms AS runtime_ms,
       CASE WHEN baseline IS NOT NULL THEN reference_ns / 1e6 END AS baseline_ms,
       CASE WHEN baseline IS NOT NULL THEN speedup END AS speedup
FROM judged_samples JOIN core.kernelbench_lines USING (evaluation_id);

DROP VIEW judged_samples;
