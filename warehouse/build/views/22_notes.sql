-- A note names its run by key, and by digest in case the run has since been given another key.
CREATE TABLE core.notes AS
WITH written AS MATERIALIZED (
    SELECT snapshot_id AS note_id, number, fetched_at AS noted_at,
           options ->> 'kind' AS kind, options ->> 'text' AS text, options ->> 'run_digest' AS noted_digest,
           md5_number(options ->> 'run_key') AS run_id
    FROM core.snapshots WHERE mode = 'note' AND in_force
),
by_digest AS (
    SELECT note_id, min(v.run_id) AS run_id
    FROM written JOIN core.versions v ON v.run_digest = noted_digest GROUP BY note_id
)
SELECT w.* REPLACE (coalesce(s.run_id, d.run_id) AS run_id)
FROM written w LEFT JOIN core.standing s USING (run_id) LEFT JOIN by_digest d USING (note_id);

CREATE VIEW notes AS
SELECT r.run_digest, n.kind, n.text, n.noted_at, n.note_id, n.noted_digest, r.run_key, r.source
FROM core.notes n JOIN core.standing s USING (run_id) JOIN core.results r USING (version);
