-- Each evaluation, with its scores and its fast_p curves on sample 0, for p from 0 to 4.
WITH points AS (
    SELECT evaluation_id, baseline, step / 20 AS p,
           core.fast_p(list(speedup), step / 20) AS share,
           core.fast_p(list(trusted_speedup), step / 20) AS trusted_share
    FROM kernelbench_best_of(1), range(81) steps(step)
    GROUP BY evaluation_id, baseline, step
),
curves AS (
    SELECT evaluation_id, baseline, list(p ORDER BY p) AS p, list(share ORDER BY p) AS share,
           list(trusted_share ORDER BY p) AS trusted_share
    FROM points GROUP BY ALL
),
scores AS (
    SELECT evaluation_id,
           list(struct_pack(baseline, problems, fast_0, fast_1, fast_2, geomean_speedup, suspects,
                            trusted_fast_0, trusted_fast_1, trusted_fast_2, trusted_geomean_speedup,
                            p, share, trusted_share) ORDER BY baseline) AS scores
    FROM kernelbench_scores JOIN curves USING (evaluation_id, baseline)
    GROUP BY evaluation_id
),
suspects AS (
    SELECT evaluation_id,
           list({'group': group_key[8:19], 'problem_id': problem_id, 'baseline': baseline, 'speedup': speedup, 'suspect': suspect}
                ORDER BY speedup DESC, problem_id, baseline) AS suspect_samples
    FROM (
        SELECT v.*, s.group_key
        FROM core.kernelbench_verdicts v JOIN core.kernelbench_samples s USING (evaluation_id, problem_id, sample_id)
        WHERE sample_id = 0 AND suspect IS NOT NULL
        QUALIFY baseline IS NOT NULL OR count(baseline) OVER (PARTITION BY evaluation_id, problem_id) = 0
    )
    GROUP BY evaluation_id
)
SELECT evaluation_id, name, level, host, gpus, revision, precision, problems, level_problems, missing, samples, compile_rate, correct_rate,
       method, why_no_speedup, coalesce(scores, []) AS scores, suspect_samples
FROM kernelbench_evaluations LEFT JOIN scores USING (evaluation_id) LEFT JOIN suspects USING (evaluation_id)
ORDER BY why_no_speedup IS NOT NULL, name, level, evaluation_id
