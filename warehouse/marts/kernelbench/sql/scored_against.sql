-- The baseline runs that an export of an evaluation needs.
SELECT e.name, t.run_digest FROM core.kernelbench_targets t JOIN core.kernelbench_evaluations e USING (evaluation_id)
