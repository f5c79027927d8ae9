-- fast_p of the evaluations named $names, for each of $thresholds, on the best of the first $k samples.
WITH best AS MATERIALIZED (FROM kernelbench_best_of($k)),
shares AS (
    SELECT evaluation_id, baseline, list(fast ORDER BY p) AS fast, list(trusted ORDER BY p) AS trusted_fast
    FROM (
        SELECT evaluation_id, baseline, p,
               count(*) FILTER (speedup > p) / count(*) AS fast,
               count(*) FILTER (trusted_speedup > p) / count(*) AS trusted
        FROM best, (SELECT unnest($thresholds::DOUBLE[]) AS p) GROUP BY ALL
    )
    GROUP BY ALL
),
means AS (
    SELECT evaluation_id, baseline, count(*) AS problems, sum(suspects)::BIGINT AS suspects,
           count(*) FILTER (unpaired) AS unpaired,
           exp(avg(ln(speedup) ORDER BY problem_id)) AS geomean_speedup,
           exp(avg(ln(trusted_speedup) ORDER BY problem_id)) AS trusted_geomean_speedup
    FROM best GROUP BY ALL
)
SELECT e.*, p.pass_at_k, m.baseline, coalesce(m.problems, e.problems) AS scored_problems, m.suspects, m.unpaired,
       m.geomean_speedup, m.trusted_geomean_speedup, s.fast, s.trusted_fast
FROM kernelbench_evaluations e
LEFT JOIN (FROM kernelbench_pass_at_k WHERE k = $k) p USING (evaluation_id)
LEFT JOIN means m USING (evaluation_id)
LEFT JOIN shares s USING (evaluation_id, baseline)
WHERE list_contains($names::VARCHAR[], e.name)
ORDER BY list_position($names::VARCHAR[], e.name), e.level, e.evaluation_id,
         m.baseline = 'best', m.baseline <> 'torch-eager', m.baseline
