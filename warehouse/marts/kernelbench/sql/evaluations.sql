-- The evaluations $ids, with pass@k for k from 1 up, and their sets of baselines, the nearest first.
SELECT e.*, p.pass_at, coalesce(n.nearest, []) AS nearest
FROM kernelbench_evaluations e
JOIN (
    SELECT evaluation_id, list(pass_at_k ORDER BY k) AS pass_at FROM kernelbench_pass_at_k GROUP BY ALL
) p USING (evaluation_id)
LEFT JOIN (
    SELECT evaluation_id,
           list(struct_pack(origin, host, revision, precision, baseline, same_host, same_gpu, same_revision,
                            same_precision) ORDER BY place) AS nearest
    FROM core.kernelbench_nearest GROUP BY ALL
) n USING (evaluation_id)
WHERE list_contains($ids::VARCHAR[], evaluation_id)
ORDER BY list_position($ids::VARCHAR[], evaluation_id)
