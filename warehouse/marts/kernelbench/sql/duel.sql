-- Evaluation $a against $b, problem by problem, each with the best of its first $k samples. A correct
-- kernel beats a failed or missing one; of two correct ones, the faster wins if their intervals part.
WITH best AS (
    SELECT s.evaluation_id, s.problem_id, s.hardware, r.time_ns, r.low_ns, r.high_ns
    FROM core.kernelbench_samples s JOIN runs r USING (run_digest)
    WHERE s.evaluation_id IN ($a, $b) AND s.sample_id < $k AND s.correct
    QUALIFY 1 = row_number() OVER (PARTITION BY s.evaluation_id, s.problem_id ORDER BY r.time_ns NULLS LAST)
),
outcomes AS (
    SELECT CASE WHEN a.problem_id IS NULL AND b.problem_id IS NULL THEN 0
                WHEN b.problem_id IS NULL THEN 1
                WHEN a.problem_id IS NULL THEN -1
                WHEN a.hardware = b.hardware AND a.high_ns < b.low_ns THEN 1
                WHEN a.hardware = b.hardware AND b.high_ns < a.low_ns THEN -1
                ELSE 0 END AS outcome
    FROM (SELECT DISTINCT problem_id FROM core.kernelbench_samples WHERE evaluation_id IN ($a, $b)) p
    LEFT JOIN best a ON a.evaluation_id = $a AND a.problem_id = p.problem_id
    LEFT JOIN best b ON b.evaluation_id = $b AND b.problem_id = p.problem_id
)
SELECT count(*) FILTER (outcome = 1) AS wins, count(*) FILTER (outcome = -1) AS losses,
       count(*) FILTER (outcome = 0) AS ties
FROM outcomes
