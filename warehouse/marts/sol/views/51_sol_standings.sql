-- Each entrant's place on each board, now and as of a snapshot.
CREATE VIEW core.sol_entries AS
SELECT b.benchmark, b.hardware, b.stack, b.collection, b.label, b.source,
       p.implementation, p.rank, p.score, p.latency_ns, p.run_digest
FROM core.sol_boards b JOIN core.sol_places p USING (group_key);

CREATE MACRO core.sol_entries_at(upto) AS TABLE
SELECT g.benchmark, g.hardware, g.stack, k.collection, v.implementation, s.rank, s.ranked_score AS score, v.latency_ns
FROM core.standing_at(upto) s
JOIN core.versions v USING (version)
JOIN core.sol_groups_at(upto) g USING (group_key)
LEFT JOIN core.sol_kernels k USING (problem_key)
WHERE s.rank IS NOT NULL;

CREATE VIEW sol_standings AS
SELECT implementation, stack, collection, count(*) AS boards, count(*) FILTER (rank = 1) AS firsts,
       round(avg(score ORDER BY benchmark, hardware, rank), 9) AS mean_score, source
FROM core.sol_entries
GROUP BY ALL;
