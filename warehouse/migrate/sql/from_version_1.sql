-- The tables of a database of schema version 1, attached as `old`, as input to the build.
-- There, snapshots with equal bytes shared a `content`; each content becomes a series.

CREATE TEMP TABLE archived AS
SELECT number, snapshot_id, source, mode, refresh, fetched_at, options, content AS series, files, size_bytes,
       content IS NOT NULL AS in_force, false AS is_about_notes, errors, notes, NULL::VARCHAR AS failure
FROM old.core.snapshots;

CREATE TEMP TABLE registered AS SELECT *, 0 AS record FROM old.core.publishers;

CREATE TEMP TABLE contents AS
SELECT content, min(number) AS first_number, max(number) AS last_number
FROM old.core.snapshots WHERE content IS NOT NULL GROUP BY content;

INSERT INTO staged.runs BY NAME
SELECT * EXCLUDE (version, run_id, is_sample), version AS record,
       -- Only interleaved campaigns had pairs, and they timed two processes.
       1 + (run_digest IN (SELECT a_digest FROM old.core.pairs))::INTEGER AS processes, false AS key_is_provisional
FROM old.core.versions;

INSERT INTO staged.spans BY NAME
SELECT version AS record, first_number, last_number, endpoint, url FROM old.core.sightings JOIN contents USING (content)
UNION ALL BY NAME
SELECT version AS record, first_number, last_number, board_rank FROM old.core.sightings JOIN contents USING (content)
WHERE board_rank IS NOT NULL;

-- Every other row gets a record number below zero, and the spans of its content.
CREATE TEMP MACRO record_of(content) AS -content;
INSERT INTO staged.spans BY NAME SELECT record_of(content) AS record, first_number, last_number FROM contents;

INSERT INTO staged.cases BY NAME SELECT * EXCLUDE (content), record_of(content) AS record FROM old.core.cases;
INSERT INTO staged.reference_lines BY NAME
SELECT * EXCLUDE (content), record_of(content) AS record FROM old.core.reference_lines;
INSERT INTO staged.rejects BY NAME SELECT * EXCLUDE (content), record_of(content) AS record FROM old.core.rejects;
INSERT INTO staged.notices BY NAME SELECT * EXCLUDE (content), record_of(content) AS record FROM old.core.notices;
INSERT INTO staged.blind_spots BY NAME
SELECT * EXCLUDE (content), record_of(content) AS record, false AS expected FROM old.core.blind_spots;

-- Version 1 kept only the current row of each of these.
CREATE TEMP MACRO newest_record() AS (SELECT record_of(max(content)) FROM contents);
INSERT INTO staged.families BY NAME SELECT *, newest_record() AS record, false AS users_own FROM old.core.families;
INSERT INTO staged.problems BY NAME SELECT *, newest_record() AS record FROM old.core.problems;
INSERT INTO staged.pairs BY NAME SELECT *, newest_record() AS record FROM old.core.pairs;
INSERT INTO staged.manifests BY NAME
SELECT *, newest_record() AS owner, newest_record() AS record FROM old.core.manifests;
INSERT INTO staged.groups BY NAME
SELECT group_key, family, problem_key, hardware, title, facets, missing_facets, newest_record() AS record
FROM old.core.groups;
