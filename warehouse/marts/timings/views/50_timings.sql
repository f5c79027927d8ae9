CREATE VIEW core.timings AS
WITH timed AS NOT MATERIALIZED (
    SELECT r.*, g.title, g.facets, details ->> 'name' AS import_name, details ->> 'commit' AS commit_id,
           details ->> 'variant' AS variant, coalesce(observed_at, first_seen_at) AS timed_at
    FROM main.runs r JOIN core.groups g USING (group_key)
    WHERE r.source = 'timings'
),
hashes AS (SELECT DISTINCT lower(commit_id) AS hash FROM timed WHERE regexp_full_match(hash, '[0-9a-f]{7,}')),
-- A hash that was given both in full and abbreviated is one commit.
abbreviated AS (
    SELECT long.hash, min(short.hash) AS shortest
    FROM hashes long JOIN hashes short ON long.hash[:7] = short.hash[:7] AND starts_with(long.hash, short.hash)
    GROUP BY long.hash
)
SELECT timed.*, coalesce(shortest, commit_id) AS commit_key
FROM timed LEFT JOIN abbreviated ON hash = lower(commit_id);

CREATE VIEW timing_history AS
WITH placed AS (
    SELECT *, facets ->> 'unit' AS unit, coalesce(time_ns, 1 / score) AS relative_time,
           -- A commit that is timed again keeps its place.
           min(timed_at) OVER (PARTITION BY group_key, import_name, coalesce(commit_key, run_key)) AS commit_at
    FROM core.timings
)
SELECT benchmark, title, implementation, import_name, commit_id,
       row_number() OVER history AS step,
       timed_at, status, time_ns, score, unit,
       (details ->> 'sample_count')::BIGINT AS sample_count,
       relative_time / lag(relative_time IGNORE NULLS) OVER history - 1 AS change,
       external_id, run_digest, group_key, source, variant,
       CASE WHEN status = 'passed' THEN NULL
            WHEN (details ->> 'skipped')::BOOLEAN THEN 'skipped'
            WHEN (details ->> 'unmeasured')::BOOLEAN THEN 'not measured'
            WHEN lag(status) OVER history = 'passed' THEN 'now fails'
            ELSE 'failed' END AS trouble,
       details ->> 'failure' AS failure, commit_at
FROM placed
WINDOW history AS (
    PARTITION BY group_key, import_name, variant ORDER BY commit_at, timed_at, first_seen_at, run_key);

-- The last timing of each benchmark that later imports under its name lack, on the same machine and harness.
-- A round is a commit's imports or, with no commit, one import of a file.
CREATE VIEW core.missing_timings AS
WITH seen AS (
    SELECT t.run_digest, t.status, t.commit_id, t.commit_key, s.first_number AS number,
           coalesce(t.observed_at, s.first_seen_at) AS timed_at,
           (benchmark, facets ->> 'axes', facets ->> 'dtype', variant) AS subject,
           (import_name, facets ->> 'gpu', facets ->> 'host', split_part(facets ->> 'protocol', ' ', 1),
            CASE WHEN commit_id IS NULL THEN s.url END) AS suite
    FROM core.timings t JOIN core.versions v USING (run_digest, group_key) JOIN core.dated_sightings s USING (version)
),
rounds AS (
    SELECT *, min((timed_at, number)) OVER (PARTITION BY suite, coalesce(commit_key, number::VARCHAR)) AS round
    FROM seen
),
successors AS (
    SELECT suite, round, lead(round) OVER later AS next_round, lead(commit_id) OVER later AS next_commit,
           lead(round, 2) OVER later IS NULL AS is_recent
    FROM (SELECT suite, round, min(commit_id) AS commit_id FROM rounds GROUP BY ALL)
    WINDOW later AS (PARTITION BY suite ORDER BY round)
)
SELECT run_digest, next_commit AS missing_from, is_recent
FROM (FROM rounds QUALIFY round = max(round) OVER (PARTITION BY suite, subject))
JOIN successors USING (suite, round)
WHERE next_round IS NOT NULL AND status = 'passed'
GROUP BY ALL;
