-- Which record of each run wins, whether it is still listed, and how it ranks, as of any snapshot.

-- The ends of the interval of a's time over b's: from paired samples where there are some, else
-- from the two runs' own intervals, and at least as wide as the noise.
CREATE MACRO core.ratio_low(ratio, paired, a_low, b_high, noise) AS
least(coalesce(paired, greatest(a_low, 0) / b_high, ratio), ratio * (1 - noise));

CREATE MACRO core.ratio_high(ratio, paired, a_high, b_low, noise) AS
greatest(coalesce(paired, a_high / greatest(b_low, 0.5), ratio), ratio / (1 - noise));

-- A score with a unit is a rate, so within a group its inverse compares like a time.
CREATE MACRO core.relative_time(time_ns, score, facets) AS
coalesce(time_ns, CASE WHEN score > 0 AND (facets ->> 'unit') IS NOT NULL THEN 1 / score END);

-- Lower is better.
CREATE MACRO core.sort_key(ranked_by, time_ns, score) AS
CASE ranked_by WHEN 'score' THEN -score ELSE time_ns END;

CREATE VIEW core.eligible AS
SELECT v.version, v.run_id, v.group_key, v.implementation, v.time_ns, v.observed_at, g.entrants,
       -- Two branches may both have an implementation, and neither replaces the other's.
       CASE WHEN g.source = 'timings' THEN v.details ->> 'name' END AS branch,
       core.sort_key(g.ranked_by, v.time_ns, v.score) AS sort_key
FROM core.versions v JOIN core.groups g USING (group_key)
WHERE v.status = 'passed' AND NOT v.superseded AND g.entrants <> 'none' AND sort_key IS NOT NULL;

-- A user's timings of an old commit, made after a newer one was timed. They are never the latest.
CREATE MACRO core.retimed_at(upto) AS TABLE
WITH timed AS (
    SELECT v.version, v.group_key, v.implementation, v.details ->> 'name' AS branch,
           lower(v.details ->> 'commit') AS commit_id,
           (coalesce(v.observed_at, n.fetched_at), s.first_number) AS moment
    FROM core.versions v
    JOIN core.groups g USING (group_key)
    JOIN core.sightings s USING (version)
    JOIN core.snapshots n ON n.number = s.first_number
    WHERE g.source = 'timings' AND v.status = 'passed' AND s.first_number <= upto
),
placed AS (
    -- A hash may be given in full or abbreviated.
    SELECT *, min(moment) OVER (
        PARTITION BY group_key, branch,
                     CASE WHEN regexp_full_match(commit_id, '[0-9a-f]{7,}') THEN commit_id[:7]
                          ELSE coalesce(commit_id, version::VARCHAR) END) AS commit_at
    FROM timed
    QUALIFY moment = min(moment) OVER (PARTITION BY version)
)
SELECT version FROM placed
QUALIFY commit_at < max(commit_at) OVER (PARTITION BY group_key, branch, implementation ORDER BY moment);

CREATE MACRO core.standing_at(upto) AS TABLE
WITH series AS MATERIALIZED (FROM core.series_at(upto)),

-- The last complete fetch that could see all of each endpoint.
covered AS (
    SELECT e.series, e.endpoint, max(s.number) AS number
    FROM (SELECT DISTINCT series, endpoint FROM core.sightings) e
    JOIN core.snapshots s USING (series)
    WHERE s.mode = 'fetch' AND s.complete AND s.in_force AND s.number <= upto
      AND (e.series, e.endpoint, s.number) NOT IN (
          SELECT (series, endpoint, unnest(range(first_number, last_number + 1))) FROM core.blind_spots)
      AND (s.series, s.number) NOT IN (
          SELECT (series, unnest(range(first_number, last_number + 1))) FROM core.blind_spots WHERE endpoint = '*')
    GROUP BY ALL
),

-- The rows of each group's latest board. An empty reply is no board, so the last real one is used.
board AS MATERIALIZED (
    SELECT run_id, group_key, min(rank) AS rank, max(score) AS score, max(number) AS number
    FROM (
        SELECT v.run_id, v.group_key, v.score, r.rank, r.number
        FROM (
            -- Only a version's last place can be on the latest board.
            SELECT version, max(least(last_number, newest)) AS number,
                   arg_max(rank, (least(last_number, newest) << 32) - rank) AS rank
            FROM core.board_ranks JOIN series USING (series)
            WHERE first_number <= upto
            GROUP BY version
        ) r
        JOIN core.versions v USING (version)
        QUALIFY rank() OVER (PARTITION BY v.group_key ORDER BY v.is_sample, r.number DESC) = 1
    )
    GROUP BY ALL
),

winners AS MATERIALIZED (
    SELECT v.run_id,
           -- A board's own grouping comes before precedence: when upstream changes a suite, an older
           -- record of a higher precedence must not pull the run off the board. Nor must one that says
           -- "disqualified", of a run that a later board shows again.
           arg_max(v.version, (NOT v.is_sample, v.group_key = coalesce(b.group_key, v.group_key),
                               v.status = 'passed' OR s.last_number >= coalesce(b.number, 0),
                               v.precedence, s.last_number, v.version)) AS version,
           coalesce(min(s.first_number) FILTER (NOT v.is_sample), min(s.first_number)) AS first_number,
           coalesce(bool_or(s.last_number >= coalesce(covered.number, 0)) FILTER (s.mode = 'fetch'), true) AS listed
    FROM (
        SELECT * REPLACE (least(last_number, newest) AS last_number)
        FROM core.sightings JOIN series USING (series) WHERE first_number <= upto
    ) s
    JOIN core.versions v USING (version)
    LEFT JOIN covered USING (series, endpoint)
    LEFT JOIN (
        SELECT run_id, arg_max(group_key, number) AS group_key, max(number) AS number FROM board GROUP BY run_id
    ) b USING (run_id)
    GROUP BY v.run_id
),

pool AS NOT MATERIALIZED (SELECT e.*, w.first_number FROM winners w JOIN core.eligible e USING (version)),

entrants AS (
    SELECT pool.version, pool.group_key, pool.first_number, board.rank, board.score AS board_score
    FROM pool JOIN board USING (run_id, group_key)
    UNION ALL
    SELECT version, group_key, first_number, rank() OVER (PARTITION BY group_key ORDER BY sort_key), NULL
    FROM (
        SELECT group_key, unnest(arg_min(
            {'version': version, 'first_number': first_number, 'sort_key': sort_key},
            (CASE entrants WHEN 'best' THEN sort_key END,
             CASE entrants WHEN 'latest' THEN -epoch_us(observed_at) END,
             CASE entrants WHEN 'latest' THEN -first_number END,
             observed_at, first_number, run_id)))
        FROM pool ANTI JOIN board USING (group_key) ANTI JOIN core.retimed_at(upto) USING (version)
        -- Nothing says that two runs with no name are repeats of one implementation.
        GROUP BY group_key, implementation, branch,
                 CASE WHEN entrants = 'every' OR (entrants = 'best' AND implementation IS NULL) THEN version END
    )
),

ranked AS (
    SELECT e.*, coalesce(e.board_score, v.score) AS ranked_score, v.run_digest, v.noise,
           core.relative_time(v.time_ns, v.score, g.facets) AS relative_time,
           v.measured_low_ns AS low_ns, v.measured_high_ns AS high_ns,
           rank() OVER (PARTITION BY e.group_key ORDER BY v.time_ns) AS latency_rank,
           count(*) OVER (PARTITION BY e.group_key) AS group_size,
           first({'digest': v.run_digest, 'relative_time': core.relative_time(v.time_ns, v.score, g.facets),
                  'noise': v.noise,
                  'low_ns': v.measured_low_ns, 'high_ns': v.measured_high_ns})
               OVER (PARTITION BY e.group_key ORDER BY e.rank, v.observed_at, e.first_number, v.run_key) AS leader
    FROM entrants e JOIN core.versions v USING (version) JOIN core.groups g ON g.group_key = e.group_key
),

marked AS (
    SELECT r.version, r.rank, r.latency_rank, r.group_size, r.board_score, r.ranked_score,
           r.run_digest = r.leader.digest AS leads,
           NOT leads AND coalesce(1
               BETWEEN core.ratio_low(r.relative_time / r.leader.relative_time, p.low, r.low_ns, r.leader.high_ns,
                                      greatest(r.noise, r.leader.noise))
               AND core.ratio_high(r.relative_time / r.leader.relative_time, p.high, r.high_ns, r.leader.low_ns,
                                   greatest(r.noise, r.leader.noise)),
               false) AS within_noise
    FROM ranked r
    LEFT JOIN core.pairs p ON p.a_digest = r.run_digest AND p.b_digest = r.leader.digest
)

SELECT w.version, w.run_id, s.fetched_at AS first_seen_at, w.listed, marked.* EXCLUDE (version)
FROM winners w
JOIN core.snapshots s ON s.number = w.first_number
LEFT JOIN marked USING (version);

CREATE TABLE core.standing AS FROM core.standing_at(core.newest());

CREATE TABLE core.group_sizes AS
SELECT group_key, count(*) AS runs, count(rank) AS entrants, min(run_digest) FILTER (leads) AS leader_digest
FROM core.standing JOIN core.versions USING (version)
GROUP BY group_key;

-- Problems that only outdated records name. Their runs now belong to another problem.
CREATE TABLE core.replaced_problems AS
SELECT problem_key FROM core.groups LEFT JOIN core.group_sizes USING (group_key)
GROUP BY problem_key
HAVING count(runs) = 0 AND bool_or(group_key IN (SELECT group_key FROM core.versions));
