-- A run with no date of its own counts from when it was first seen.
CREATE VIEW records AS
WITH dated AS NOT MATERIALIZED (
    SELECT e.*, s.rank, s.leads, s.first_seen_at, coalesce(e.observed_at, s.first_seen_at) AS since
    FROM core.standing s JOIN core.eligible e USING (version)
),
best_so_far AS (
    SELECT e.version, e.group_key, e.since
    FROM dated e
    LEFT JOIN (
        SELECT group_key, sort_key FROM core.standing JOIN core.eligible USING (version)
        WHERE leads AND board_score IS NOT NULL
    ) leader USING (group_key)
    -- A run that would lead its board, and is not on it, was struck off.
    WHERE e.entrants <> 'latest' AND (e.rank IS NOT NULL OR leader.sort_key IS NULL OR e.sort_key >= leader.sort_key)
    QUALIFY e.sort_key < coalesce(min(e.sort_key) OVER (
        PARTITION BY e.group_key ORDER BY e.since, e.sort_key, e.implementation DESC, e.run_id
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 'infinity'::DOUBLE)
),
-- Where only each implementation's latest run ranks, a slower one can take the lead, or hand it back to a rival.
-- These are the runs that were the latest for a time.
once_latest AS MATERIALIZED (
    SELECT version, group_key, json_array(implementation, branch)::VARCHAR AS entrant, sort_key, leads, since
    FROM dated ANTI JOIN core.retimed_at(core.newest()) USING (version) WHERE entrants = 'latest'
    QUALIFY since < coalesce(min(since) OVER (
        PARTITION BY group_key, implementation, branch
        ORDER BY rank IS NULL, observed_at DESC NULLS LAST, first_seen_at DESC, run_id
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 'infinity'::TIMESTAMP)
),
best_of_latest AS (
    SELECT arg_min(r.version, (r.sort_key, r.since, NOT r.leads, r.version)) AS leader, m.group_key, m.moment
    FROM (
        FROM (SELECT DISTINCT group_key, since AS moment FROM once_latest)
        JOIN (SELECT DISTINCT group_key, entrant FROM once_latest) USING (group_key)
    ) m
    ASOF JOIN once_latest r ON r.group_key = m.group_key AND r.entrant = m.entrant AND m.moment >= r.since
    GROUP BY m.group_key, m.moment
),
succession AS (
    FROM best_so_far
    UNION ALL
    (FROM best_of_latest QUALIFY leader IS DISTINCT FROM lag(leader) OVER (PARTITION BY group_key ORDER BY moment))
)
SELECT r.group_key, r.run_digest, r.observed_at,
       row_number() OVER leaders AS record_number,
       lead(s.since) OVER leaders AS held_until,
       r.source, r.benchmark, r.external_id, r.implementation, r.time_ns, r.score, r.statistic, g.suite_cases,
       s.since AS held_from
FROM succession s JOIN core.results r USING (version) JOIN core.groups g ON g.group_key = r.group_key
WINDOW leaders AS (PARTITION BY s.group_key ORDER BY s.since);

CREATE MACRO core.times_in_words(old_ns, new_ns, suite_cases) AS
core.time_in_words(old_ns) || ' became ' || core.time_in_words(new_ns)
    || coalesce(' (averaged over a suite of ' || suite_cases || ' cases)', '');

-- What has changed since the snapshot with this number.
CREATE MACRO changes_since(snapshot_number) AS TABLE
WITH old AS MATERIALIZED (
    SELECT s.run_id, s.listed, s.leads, v.run_digest, v.group_key, v.external_id, v.implementation, v.status,
           v.time_ns, v.score, s.board_score, s.ranked_score
    FROM core.standing_at(snapshot_number) s JOIN core.versions v USING (version)
    -- A fetched run that replaces one of the sample is new. A sample run that is still here is not.
    WHERE NOT v.is_sample OR version IN (SELECT version FROM core.standing)
),
new AS MATERIALIZED (
    SELECT s.run_id, s.listed, s.leads, v.run_digest, v.group_key, v.external_id, v.implementation, v.status,
           v.time_ns, v.score, s.board_score, s.ranked_score, g.ranked_by, g.entrants, g.suite_cases
    FROM core.standing s JOIN core.versions v USING (version) JOIN core.groups g USING (group_key)
),
changed AS (
    SELECT 'new_leader' AS change, new.group_key, new.run_digest, new.external_id, new.implementation,
           old.run_digest AS previous_digest,
           format('The lead passed from {} ({}) to {} ({}){}.',
                  coalesce(old.external_id, old.run_digest[:19]), coalesce(old.implementation, 'unnamed'),
                  coalesce(new.external_id, new.run_digest[:19]), coalesce(new.implementation, 'unnamed'),
                  coalesce(': ' || CASE new.ranked_by
                      WHEN 'score' THEN format('the score {:g} became {:g}', old.ranked_score, new.ranked_score)
                      ELSE core.times_in_words(old.time_ns, new.time_ns, new.suite_cases) END, '')) AS detail
    FROM new JOIN old USING (group_key)
    WHERE new.leads AND old.leads AND new.run_id <> old.run_id
      -- Where only the latest run ranks, it takes its predecessor's place even if it is slower.
      AND NOT (new.entrants = 'latest' AND new.implementation IS NOT DISTINCT FROM old.implementation)

    UNION ALL
    SELECT CASE WHEN old.run_id IS NULL THEN 'new' WHEN old.listed AND NOT new.listed THEN 'unlisted' ELSE 'revised' END,
           new.group_key, new.run_digest, new.external_id, new.implementation, old.run_digest,
           nullif(concat_ws('; ',
               CASE WHEN old.status <> new.status THEN format('{} became {}', old.status, new.status) END,
               CASE WHEN old.time_ns <> new.time_ns THEN core.times_in_words(old.time_ns, new.time_ns, new.suite_cases) END,
               -- Where times rank, a score is only that time in seconds.
               CASE WHEN new.ranked_by = 'time' THEN NULL
                    WHEN old.score <> new.score THEN format('the score {:g} became {:g}', old.score, new.score)
                    WHEN old.board_score <> new.board_score
                    THEN format('the score {:g} became {:g}', old.board_score, new.board_score) END
           ), '')
    FROM new LEFT JOIN old USING (run_id)
    WHERE old.run_id IS NULL OR (old.listed AND NOT new.listed)
       OR old.status <> new.status OR old.time_ns <> new.time_ns OR old.score <> new.score
       OR old.board_score <> new.board_score

    UNION ALL
    SELECT 'revised_bound', group_key, NULL, NULL, NULL, NULL,
           format('The {} of {}.', kind, core.times_in_words(was.latency_ns, now.latency_ns, g.suite_cases))
    FROM core.reference_lines_at(snapshot_number) was JOIN reference_lines now USING (group_key, kind)
    JOIN core.groups g USING (group_key)
    -- Boards round these to a nanosecond, and a figure derived from the cases may round the other way.
    WHERE kind <> 'reference' AND abs(was.latency_ns - now.latency_ns) > 1
)
SELECT c.change, g.source, g.benchmark, g.title, c.* EXCLUDE (change)
FROM changed c JOIN core.groups g USING (group_key);

CREATE MACRO core.before_last_refresh() AS (
    SELECT min(number) - 1 FROM core.snapshots
    WHERE refresh = (SELECT arg_max(refresh, number) FROM core.snapshots WHERE NOT is_about_notes)
);

CREATE VIEW changes AS FROM changes_since(core.before_last_refresh());
