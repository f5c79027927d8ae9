-- A version is one distinct record of a run, however often and by whatever route it was fetched.

CREATE TEMP VIEW held_runs AS FROM staged.runs JOIN staged.held USING (record);

-- Match records to known runs. A record with no key is matched by digest. One with a provisional key is
-- matched by `match_key`, if exactly one run fits and no run has that provisional key as its real one.
CREATE TEMP TABLE adopted AS
WITH unsure AS MATERIALIZED (
    SELECT record, run_key, run_digest, match_key FROM held_runs WHERE run_key IS NULL OR key_is_provisional
),
by_match_key AS (
    SELECT u.record, min(r.run_key) AS run_key
    FROM unsure u JOIN held_runs r USING (match_key)
    WHERE r.run_key IS NOT NULL AND NOT r.key_is_provisional
      AND NOT EXISTS (FROM held_runs k WHERE k.run_key = u.run_key AND NOT k.key_is_provisional)
    GROUP BY u.record HAVING count(DISTINCT r.run_key) = 1
),
by_digest AS (
    SELECT u.record, min(coalesce(m.run_key, r.run_key)) AS run_key
    FROM unsure u JOIN held_runs r USING (run_digest) LEFT JOIN by_match_key m ON m.record = r.record
    WHERE u.run_key IS NULL AND r.run_key IS NOT NULL
    GROUP BY u.record
)
SELECT record, coalesce(m.run_key, d.run_key) AS run_key FROM by_match_key m FULL JOIN by_digest d USING (record);

CREATE TEMP VIEW keyed AS
SELECT r.* REPLACE (coalesce(adopted.run_key, r.run_key, r.run_digest) AS run_key)
FROM held_runs r LEFT JOIN adopted USING (record);

-- Duplicate records of one version. The most recent is kept.
CREATE TEMP TABLE repeats AS
SELECT record, arg_max(record, recency) OVER (
           PARTITION BY run_key, run_digest, group_key, status, superseded, precedence, is_sample) AS version
FROM keyed
WHERE hash(run_digest) IN (SELECT hash(run_digest) FROM staged.runs GROUP BY ALL HAVING count(*) > 1)
QUALIFY version <> record;

CREATE TABLE core.versions AS
SELECT record AS version,
       md5_number(run_key) AS run_id,
       k.* EXCLUDE (record, recency, match_key, key_is_provisional, low_ns, high_ns, interval_basis)
           REPLACE (details::JSON AS details, findings::JSON AS findings),
       low_ns AS measured_low_ns, high_ns AS measured_high_ns, interval_basis AS measured_basis,
       -- Neither one process's trials nor rounding can show how much the next process would differ.
       greatest(g.noise, CASE WHEN processes > 1 AND interval_basis <> 'rounding' THEN 0 ELSE 0.05 END) AS noise
FROM keyed k JOIN core.groups g USING (group_key) ANTI JOIN repeats USING (record);

CREATE TEMP VIEW version_spans AS
SELECT coalesce(repeats.version, s.record) AS version, s.* EXCLUDE (record)
FROM staged.spans_in_force s LEFT JOIN repeats USING (record);

-- Where each version was seen, and by which snapshots.
CREATE TABLE core.sightings AS
SELECT version, series, first_number, last_number, endpoint, url FROM version_spans WHERE url IS NOT NULL;

-- Each place that a version has had on its source's own board.
CREATE TABLE core.board_ranks AS
SELECT version, series, is_sample, first_number, last_number, board_rank AS rank
FROM version_spans WHERE board_rank IS NOT NULL;

CREATE MACRO core.noise_basis(noise, stated) AS CASE WHEN noise = stated THEN 'stated noise' ELSE 'assumed noise' END;

-- Each version with the columns that `runs` shows. Its interval is at least as wide as the noise.
CREATE VIEW core.results AS
SELECT v.version, v.run_key, v.run_digest, v.comparison_key, v.group_key, g.family, g.source, v.external_id,
       g.benchmark, v.implementation, g.hardware, v.status, v.evidence, v.latency_ns, v.statistic, v.score,
       v.observed_at, v.is_sample, v.time_ns,
       least(v.measured_low_ns, v.time_ns * (1 - v.noise)) AS low_ns,
       greatest(v.measured_high_ns, v.time_ns * (1 + v.noise)) AS high_ns,
       CASE WHEN v.noise > 0 AND low_ns = v.time_ns * (1 - v.noise) AND high_ns = v.time_ns * (1 + v.noise)
            THEN core.noise_basis(v.noise, g.noise) ELSE v.measured_basis END AS interval_basis,
       v.tflops, v.code_url, g.problem_key, v.details,
       v.measured_low_ns, v.measured_high_ns, v.measured_basis, v.noise, g.users_own
FROM core.versions v JOIN core.groups g USING (group_key);
