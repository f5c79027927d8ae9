-- Each case of $problem, with the time that earns $score, and the time that the import $trace has for it.
SELECT c.case_number, c.variable_axes AS axes, c.baseline_ns, c.bound_ns,
       CASE WHEN $score::DOUBLE > 0 THEN sol_time_ns(least($score, 1), c.baseline_ns, c.bound_ns) END AS target_ns,
       t.status AS trace_status, t.latency_ns AS trace_ns, t.estimated_score AS trace_score,
       t.beats_bound AS trace_beats_bound
FROM sol_cases c
LEFT JOIN (
    FROM sol_trace_cases
    WHERE (name, host, implementation) = ($trace::VARCHAR, $host::VARCHAR, $solution::VARCHAR) AND hardware = $gpu
) t USING (problem_key, case_number)
WHERE c.problem_key = $problem
ORDER BY c.case_number
