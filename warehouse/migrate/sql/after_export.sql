-- Restores the exported ranks and findings in the `core` tables, which the commands read.

CREATE OR REPLACE TABLE core.standing AS
SELECT s.version, s.run_id, r.first_seen_at, r.listed, l.rank, l.latency_rank, l.group_size, l.board_score,
       CASE WHEN l.rank IS NOT NULL THEN coalesce(l.board_score, l.score) END AS ranked_score,
       CASE WHEN l.rank IS NOT NULL THEN v.run_digest = g.leader_digest END AS leads, s.within_noise
FROM core.standing s
JOIN core.versions v USING (version)
JOIN exported_runs r USING (run_key)
JOIN exported_groups g ON g.group_key = v.group_key
LEFT JOIN exported_leaderboard l USING (run_key);

UPDATE core.standing s SET within_noise = l.within_noise
FROM core.versions v, leaderboard l WHERE v.version = s.version AND l.run_key = v.run_key;

DELETE FROM core.findings;
INSERT INTO core.findings BY NAME SELECT run_digest, group_key, code, detail FROM exported_findings;

CREATE OR REPLACE MACRO leaderboard_as_of(snapshot_number) AS TABLE
FROM leaderboard WHERE error('A Parquet snapshot holds no earlier boards. Ask the home that it came from.');

CREATE OR REPLACE MACRO changes_since(snapshot_number) AS TABLE
FROM changes WHERE error('A Parquet snapshot holds only its last changes. Ask the home that it came from.');
