-- One timed run of a campaign, if it has any.
SELECT run_digest FROM runs
WHERE source IN ('kernelbench-local', 'pyc-local') AND status = 'passed' AND (details ->> 'campaign') = $campaign
LIMIT 1
