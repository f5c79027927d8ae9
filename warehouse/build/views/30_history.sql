-- A run with no date of its own counts from when it was first seen.
CREATE VIEW records AS
WITH succession AS (
    SELECT e.version, e.group_key, e.sort_key, coalesce(e.observed_at, s.first_seen_at) AS since
    FROM core.standing s JOIN core.eligible e USING (version)
    LEFT JOIN (
        SELECT group_key, sort_key FROM core.standing JOIN core.eligible USING (version)
        WHERE leads AND board_score IS NOT NULL
    ) leader USING (group_key)
    -- A run that would lead its board, and is not on it, was struck off.
    WHERE s.rank IS NOT NULL OR leader.sort_key IS NULL OR e.sort_key >= leader.sort_key
    QUALIFY e.sort_key < coalesce(min(e.sort_key) OVER (
        PARTITION BY e.group_key ORDER BY since, e.sort_key, e.implementation DESC, e.run_id
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 'infinity'::DOUBLE)
)
SELECT r.group_key, r.run_digest, r.observed_at,
       row_number() OVER leaders AS record_number,
       lead(s.since) OVER leaders AS held_until,
       r.source, r.benchmark, r.external_id, r.implementation, r.time_ns, r.score
FROM succession s JOIN core.results r USING (version)
WINDOW leaders AS (PARTITION BY s.group_key ORDER BY s.since);

-- What has changed since the snapshot with this number.
CREATE MACRO changes_since(snapshot_number) AS TABLE
WITH old AS MATERIALIZED (
    SELECT s.run_id, s.listed, s.leads, v.run_digest, v.group_key, v.external_id, v.implementation, v.status,
           v.latency_ns, v.score, s.board_score
    FROM core.standing_at(snapshot_number) s JOIN core.versions v USING (version)
    WHERE NOT v.is_sample
),
new AS MATERIALIZED (
    SELECT s.run_id, s.listed, s.leads, v.run_digest, v.group_key, v.external_id, v.implementation, v.status,
           v.latency_ns, v.score, s.board_score
    FROM core.standing s JOIN core.versions v USING (version)
),
changed AS (
    SELECT 'new_leader' AS change, new.group_key, new.run_digest, new.external_id, new.implementation,
           old.run_digest AS previous_digest,
           format('The lead passed from {} ({}) to {} ({}).',
                  coalesce(old.external_id, old.run_digest[:19]), coalesce(old.implementation, 'unnamed'),
                  coalesce(new.external_id, new.run_digest[:19]), coalesce(new.implementation, 'unnamed')) AS detail
    FROM new JOIN old USING (group_key)
    WHERE new.leads AND old.leads AND new.run_id <> old.run_id

    UNION ALL
    SELECT CASE WHEN old.run_id IS NULL THEN 'new' WHEN old.listed AND NOT new.listed THEN 'unlisted' ELSE 'revised' END,
           new.group_key, new.run_digest, new.external_id, new.implementation, old.run_digest,
           nullif(concat_ws('; ',
               CASE WHEN old.status <> new.status THEN format('{} became {}', old.status, new.status) END,
               CASE WHEN old.latency_ns <> new.latency_ns
                    THEN format('{:g} ms became {:g} ms', old.latency_ns / 1e6, new.latency_ns / 1e6) END,
               CASE WHEN old.score <> new.score THEN format('the score {:g} became {:g}', old.score, new.score)
                    WHEN old.board_score <> new.board_score
                    THEN format('the score {:g} became {:g}', old.board_score, new.board_score) END
           ), '')
    FROM new LEFT JOIN old USING (run_id)
    WHERE old.run_id IS NULL OR (old.listed AND NOT new.listed)
       OR old.status <> new.status OR old.latency_ns <> new.latency_ns OR old.score <> new.score
       OR old.board_score <> new.board_score

    UNION ALL
    SELECT 'revised_bound', group_key, NULL, NULL, NULL, NULL,
           format('The {} of {:g} ms became {:g} ms.', kind, was.latency_ns / 1e6, now.latency_ns / 1e6)
    FROM core.reference_lines_at(snapshot_number) was JOIN reference_lines now USING (group_key, kind)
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
