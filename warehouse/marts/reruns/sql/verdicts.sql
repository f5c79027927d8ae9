-- How many published runs have each verdict against one campaign.
SELECT verdict, count(*) AS runs, count(*) FILTER (waits_on_host) AS waiting
FROM replications
WHERE campaign = $campaign AND NOT bundled
GROUP BY verdict
ORDER BY list_position(['reproduced', 'differs', 'other_code', 'other_gpu'], verdict)
