-- The script takes the entrants' terms from the runs, as it has to know which run matched.
WITH drawn AS (
    SELECT group_key, list({'name': name, 'kind': kind, 'time_ns': latency_ns, 'score': score} ORDER BY kind, name) AS lines
    FROM core.reference_lines_at(core.newest()) SEMI JOIN shown_groups USING (group_key)
    GROUP BY group_key
)
SELECT id, s.source, g.users_own, s.family, s.benchmark, s.label, s.title, s.device, s.architecture,
       g.facets, to_json(g.missing_facets) AS missing_facets, s.runs, s.entrants, to_json(drawn.lines) AS lines,
       coalesce(s.operation, 'other') AS operation, coalesce(s.direction, 'forward') AS direction,
       s.definition[-12:] AS definition, s.suite_cases, s.newer_stack, w.flops, w.least_bytes,
       s.axes, s.shapes, array_to_string(s.compute_dtypes, '/') AS dtype, s.text,
       -- Apart from the other terms, which many groups share.
       to_json(regexp_extract_all(s.terms, '(?m)^alias:(.*)', 1)) AS aliases,
       to_json(regexp_extract_all(s.terms, '(?m)^(?:op|pass|model|gpu|arch|only|dtype):.*')) AS terms
FROM shown_groups
JOIN core.search s USING (group_key)
JOIN core.groups g USING (group_key)
LEFT JOIN core.limits w USING (group_key)
LEFT JOIN drawn USING (group_key)
ORDER BY s.entrants DESC, s.runs DESC, group_key
