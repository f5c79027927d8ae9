-- Each candidate of each campaign. This script runs before KernelBench's, which score them.
CREATE TABLE core.evaluations AS
SELECT v.version, v.run_digest, v.group_key, v.time_ns, v.observed_at, s.first_seen_at, g.source, g.benchmark, g.hardware,
       unnest(from_json(g.facets, '{
           "level": "INTEGER", "problem_id": "BIGINT", "code": "VARCHAR", "precision": "VARCHAR", "atol": "DOUBLE",
           "rtol": "DOUBLE", "device": "VARCHAR", "host": "VARCHAR", "timer": "VARCHAR"}')),
       unnest(from_json(v.details, '{
           "campaign": "VARCHAR", "name": "VARCHAR", "model": "VARCHAR", "file": "VARCHAR", "sample_id": "BIGINT",
           "revision": "VARCHAR", "machine": "VARCHAR", "verdict": "VARCHAR", "reference_ns": "BIGINT",
           "speedup": "DOUBLE", "speedup_low": "DOUBLE", "speedup_high": "DOUBLE", "flags": ["VARCHAR"],
           "source_digest": "VARCHAR", "sandbox": "BOOLEAN", "level_size": "BIGINT",
           "claim": {"correct": "BOOLEAN", "time_ns": "DOUBLE", "hardware": "VARCHAR"},
           "private": {"source_code": "VARCHAR", "reason": "VARCHAR"}}'))
FROM core.groups g JOIN core.versions v USING (group_key) JOIN core.standing s USING (version)
WHERE g.family = 'evaluation';

-- Many views show `details`. From here on, only the two views below have the candidates' code.
UPDATE core.versions SET details = json_merge_patch(details, '{"private": null}')
WHERE group_key IN (SELECT group_key FROM core.groups WHERE family = 'evaluation');

-- What an export or the report may say. The error of a compiler or of Python can quote the code.
CREATE MACRO core.shareable_reason(verdict, reason) AS
CASE WHEN verdict IN ('wrong', 'invalid', 'timeout') THEN reason
     WHEN verdict = 'unjudged' THEN split_part(reason, ': ', 1) END;

CREATE VIEW evaluations AS
SELECT run_digest, name, level, problem_id, sample_id, verdict, speedup, flags, private.reason AS reason,
       speedup_low, speedup_high, time_ns, reference_ns, file, benchmark,
       e.claim.correct AS claimed_correct, e.claim.time_ns AS claimed_ns, e.claim.hardware AS claimed_hardware,
       CASE WHEN claimed_hardware = hardware THEN time_ns / nullif(claimed_ns, 0) END AS times_the_claim,
       CASE WHEN claimed_correct IS NULL THEN NULL
            WHEN verdict = 'unjudged' THEN 'unchecked'
            WHEN claimed_correct AND verdict <> 'correct' THEN 'not_correct'
            WHEN NOT claimed_correct THEN CASE verdict WHEN 'correct' THEN 'correct_here' ELSE 'failed_there_too' END
            WHEN times_the_claim > 1.1 THEN 'slower'
            WHEN claimed_ns > 0 AND times_the_claim IS NULL THEN 'time_unchecked'
            ELSE 'held' END AS claim,
       host, device, hardware, precision, atol, rtol, timer, revision, code, source_digest, sandbox, campaign,
       observed_at, group_key, source
FROM core.evaluations e;

CREATE VIEW evaluation_sources AS
SELECT run_digest, name, file, source_digest, private.source_code AS source_code, source FROM core.evaluations;
