-- The runs that an export of an evaluation needs: its baselines, and the audits that make samples suspect.
SELECT e.name, needed.run_digest
FROM (
    SELECT evaluation_id, run_digest FROM core.kernelbench_targets
    UNION
    SELECT evaluation_id, audit_digest FROM core.kernelbench_verdicts WHERE audit_digest IS NOT NULL
) needed
JOIN core.kernelbench_evaluations e USING (evaluation_id)
