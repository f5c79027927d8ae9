-- The evaluations $ids, with pass@k for k from 1 up, and their sets of baselines, the nearest first.
SELECT e.*, p.pass_at, coalesce(n.nearest, []) AS nearest, coalesce(h.ids, []) AS imports_with_a_host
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
-- The imports that were given a --host. Importing again with another host does not replace them.
LEFT JOIN (
    SELECT evaluation_id, list(snapshot_id ORDER BY snapshot_id) AS ids
    FROM core.kernelbench_files f JOIN core.kernelbench_evaluations USING (evaluation_id) JOIN core.snapshots USING (series)
    WHERE split_part(coalesce(try(url_decode(f.url)), f.url), '/', -2) <> host GROUP BY ALL
) h USING (evaluation_id)
WHERE list_contains($ids::VARCHAR[], evaluation_id)
ORDER BY list_position($ids::VARCHAR[], evaluation_id)
