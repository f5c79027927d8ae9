-- A version is one distinct record of a run, however often it was fetched. A sighting says that a
-- content held it, and where.

-- A manifest that arrives with no key of its own is the run that has its digest, if there is one.
CREATE TEMP TABLE adopted AS
SELECT run_digest, min(run_key) AS run_key
FROM staged.runs
WHERE run_key IS NOT NULL AND run_digest IN (SELECT run_digest FROM staged.runs WHERE run_key IS NULL)
GROUP BY run_digest;

CREATE TEMP VIEW keyed AS
SELECT r.* REPLACE (coalesce(r.run_key, adopted.run_key, r.run_digest) AS run_key),
       r.content IN (SELECT content FROM core.snapshots WHERE mode = 'sample' AND content IS NOT NULL) AS is_sample
FROM staged.runs r LEFT JOIN adopted USING (run_digest);

CREATE TABLE core.sightings AS
SELECT max(record) OVER (
           PARTITION BY md5_number(concat_ws(
               ' ', run_key, run_digest, group_key, status, superseded, precedence, is_sample))
       ) AS version,
       content, endpoint, board_rank, url
FROM keyed;

CREATE TABLE core.versions AS
SELECT record AS version,
       md5_number(run_key) AS run_id,
       * EXCLUDE (record, content, url, endpoint, board_rank)
         REPLACE (details::JSON AS details, findings::JSON AS findings)
FROM keyed
WHERE record IN (SELECT version FROM core.sightings);

-- Each version with the columns that `runs` shows.
CREATE VIEW core.results AS
SELECT v.version, v.run_key, v.run_digest, v.comparison_key, v.group_key, g.family, g.source, v.external_id,
       g.benchmark, v.implementation, g.hardware, v.status, v.evidence, v.latency_ns, v.statistic, v.score,
       v.observed_at, v.is_sample, v.time_ns, v.low_ns, v.high_ns, v.interval_basis, v.tflops, v.code_url,
       g.problem_key, v.details
FROM core.versions v JOIN core.groups g USING (group_key);
