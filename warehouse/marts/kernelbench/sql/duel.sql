-- Each evaluation of $a against the one at the same index in $b, problem by problem, with the best of the first
-- $k samples. A correct kernel beats a failed or missing one. Two correct ones are judged as `compare` does.
-- With $evaluated_only, a problem counts only if both have a sample for it.
WITH pairs AS (SELECT unnest($a::VARCHAR[]) AS a_id, unnest($b::VARCHAR[]) AS b_id),
best AS MATERIALIZED (
    SELECT *, run_digest IN (SELECT run_digest FROM core.kernelbench_verdicts WHERE suspect IS NOT NULL) AS is_suspect
    FROM core.kernelbench_samples WHERE sample_id < $k AND correct
    QUALIFY 1 = row_number() OVER (PARTITION BY evaluation_id, problem_id ORDER BY time_ns NULLS LAST, sample_id)
),
problems AS (
    SELECT a_id, b_id, problem_id
    FROM (SELECT *, unnest([a_id, b_id]) AS evaluation_id FROM pairs) JOIN core.kernelbench_samples USING (evaluation_id)
    GROUP BY ALL
    HAVING NOT $evaluated_only OR count(DISTINCT evaluation_id) FILTER (sample_id < $k) = 2
),
outcomes AS (
    SELECT a_id, b_id, a.is_suspect AS a_is_suspect, b.is_suspect AS b_is_suspect,
           a.time_ns / b.time_ns AS ratio, greatest(a.noise, b.noise) AS pair_noise,
           CASE WHEN a.problem_id IS NULL AND b.problem_id IS NULL THEN 'tie'
                WHEN b.problem_id IS NULL THEN 'win'
                WHEN a.problem_id IS NULL THEN 'loss'
                WHEN ratio IS NULL OR a.group_key <> b.group_key THEN 'undecided'
                WHEN core.ratio_high(ratio, NULL, a.measured_high_ns, b.measured_low_ns, pair_noise) < 1 THEN 'win'
                WHEN core.ratio_low(ratio, NULL, a.measured_low_ns, b.measured_high_ns, pair_noise) > 1 THEN 'loss'
                ELSE 'tie' END AS outcome
    FROM problems p
    LEFT JOIN best a ON a.evaluation_id = a_id AND a.problem_id = p.problem_id
    LEFT JOIN best b ON b.evaluation_id = b_id AND b.problem_id = p.problem_id
)
SELECT a_id, b_id, count(*) FILTER (outcome = 'win') AS wins, count(*) FILTER (outcome = 'loss') AS losses,
       count(*) FILTER (outcome = 'tie') AS ties, count(*) FILTER (outcome = 'undecided') AS undecided,
       count(*) FILTER (outcome = 'win' AND a_is_suspect) AS suspect_wins,
       count(*) FILTER (outcome = 'loss' AND b_is_suspect) AS suspect_losses
FROM outcomes GROUP BY ALL
