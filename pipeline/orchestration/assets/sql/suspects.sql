-- The newest import first.
SELECT name, level, problem_id, sample_id, string_agg(DISTINCT suspect, ', ' ORDER BY suspect) AS suspect,
       round(max(speedup), 2) AS speedup
FROM kernelbench_speedups JOIN run_versions v USING (run_digest)
WHERE suspect IS NOT NULL
GROUP BY evaluation_id, name, level, problem_id, sample_id
ORDER BY max(v.first_seen_at) DESC, name, level, problem_id, sample_id
