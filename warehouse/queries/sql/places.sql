-- The places that $user has won and lost since the snapshot $since, in the columns of `changes` and four more.
WITH now AS MATERIALIZED (
    SELECT v.group_key, v.implementation, min(s.rank) AS rank,
           arg_min(v.run_digest, (s.rank, v.run_digest)) AS run_digest,
           arg_min(v.external_id, (s.rank, v.run_digest)) AS external_id
    FROM core.standing s JOIN core.versions v USING (version)
    WHERE s.rank IS NOT NULL
    GROUP BY ALL
),
-- A run counts in the group where it is today, since a board moves whole when its suite changes.
todays_group AS MATERIALIZED (
    SELECT s.run_id, v.group_key FROM core.standing s JOIN core.versions v USING (version)
),
at_since AS MATERIALIZED (
    SELECT t.group_key, v.implementation, s.rank, v.run_digest
    FROM core.standing_at($since::BIGINT) s JOIN core.versions v USING (version)
    JOIN todays_group t ON t.run_id = s.run_id
    WHERE s.rank IS NOT NULL
),
-- A place that was taken and lost again within the period is a loss too. So a board that $user was not on
-- at $since is compared with the first one that shows them.
board_rows AS NOT MATERIALIZED (
    SELECT t.group_key, v.implementation, r.rank, v.run_digest, r.series, r.first_number, r.last_number
    FROM core.board_ranks r JOIN core.versions v USING (version) JOIN todays_group t USING (run_id)
),
first_boards AS MATERIALIZED (
    SELECT group_key, min(first_number) AS number, arg_min(series, first_number) AS series
    FROM board_rows ANTI JOIN (FROM at_since WHERE implementation = $user) USING (group_key)
    WHERE implementation = $user AND first_number > $since
    GROUP BY group_key
),
before AS MATERIALIZED (
    SELECT group_key, implementation, min(rank) AS rank, arg_min(run_digest, (rank, run_digest)) AS run_digest,
           bool_or(is_new) AS is_new
    FROM (
        SELECT *, false AS is_new FROM at_since ANTI JOIN first_boards USING (group_key)
        UNION ALL
        SELECT group_key, implementation, rank, run_digest, true
        FROM board_rows JOIN first_boards USING (group_key, series)
        WHERE number BETWEEN first_number AND last_number
    )
    GROUP BY ALL
),
moves AS MATERIALIZED (
    SELECT group_key, n.run_digest, n.external_id, b.run_digest AS previous_digest, n.rank, b.rank AS old_rank,
           CASE WHEN n.rank IS NULL OR n.rank > b.rank THEN 'place_lost'
                WHEN n.rank < b.rank THEN 'place_won' ELSE 'entered' END AS change
    FROM (FROM now WHERE implementation = $user) n
    FULL JOIN (FROM before WHERE implementation = $user) b USING (group_key)
    WHERE n.rank IS DISTINCT FROM b.rank OR b.is_new
),
-- Runs in a source's first snapshot are not new entries: they were only seen for the first time.
there_from_the_start AS (
    SELECT v.group_key
    FROM core.standing s JOIN core.versions v USING (version) JOIN core.groups g USING (group_key)
    QUALIFY v.implementation = $user AND s.first_seen_at = min(s.first_seen_at) OVER (PARTITION BY g.source)
),
passing AS (
    SELECT m.group_key, list(coalesce(n.implementation, 'unnamed') ORDER BY n.rank, n.implementation) AS passed_by
    FROM moves m
    JOIN now n USING (group_key)
    LEFT JOIN before b ON (b.group_key, b.implementation) = (n.group_key, n.implementation)
    WHERE m.change <> 'entered' AND n.rank < m.rank AND coalesce(b.rank >= m.old_rank, true)
    GROUP BY m.group_key
)
SELECT m.change, g.source, g.benchmark, g.title, m.group_key, m.run_digest, m.external_id, $user AS implementation,
       CASE WHEN m.change <> 'entered' THEN m.previous_digest END AS previous_digest,
       CASE WHEN m.change = 'entered' THEN format('entered at {}', m.rank)
            ELSE format('{} → {}', m.old_rank, coalesce(m.rank::VARCHAR, 'off the board')) END AS detail,
       coalesce(p.aliases[1], g.benchmark) AS label,
       CASE WHEN m.change <> 'entered' THEN m.old_rank END AS previous_rank,
       m.rank, coalesce(passing.passed_by, []) AS passed_by
FROM moves m
JOIN core.groups g USING (group_key)
JOIN core.problems p USING (problem_key)
LEFT JOIN passing USING (group_key)
WHERE m.change <> 'entered' OR m.group_key NOT IN (FROM there_from_the_start)
ORDER BY list_position(['place_lost', 'place_won', 'entered'], m.change), least(m.old_rank, m.rank), label, g.title
