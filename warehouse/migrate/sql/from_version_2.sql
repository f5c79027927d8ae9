-- The tables of a database of schema version 2, attached as `old`, as input to the build.

CREATE TEMP TABLE archived AS SELECT * EXCLUDE (complete, route) FROM old.core.snapshots;
CREATE TEMP TABLE registered AS SELECT *, 0 AS record FROM old.core.publishers;

INSERT INTO staged.runs BY NAME
SELECT * EXCLUDE (version, run_id, is_sample, noise, measured_low_ns, measured_high_ns, measured_basis),
       measured_low_ns AS low_ns, measured_high_ns AS high_ns, measured_basis AS interval_basis,
       version AS record, false AS key_is_provisional
FROM old.core.versions;

INSERT INTO staged.spans BY NAME
SELECT version AS record, first_number, last_number, endpoint, url FROM old.core.sightings
UNION ALL BY NAME
SELECT version AS record, first_number, last_number, rank AS board_rank FROM old.core.board_ranks;

-- Every other row gets a record number below zero, which it shares with the rows of the same span.
CREATE TEMP MACRO record_of(first_number, last_number) AS -((first_number << 31) + last_number);
CREATE TEMP MACRO described(name) AS TABLE
SELECT * EXCLUDE (series, is_sample, first_number, last_number), record_of(first_number, last_number) AS record
FROM query_table('old.core.' || name);

INSERT INTO staged.cases BY NAME FROM described('cases');
INSERT INTO staged.reference_lines BY NAME FROM described('reference_lines');
INSERT INTO staged.rejects BY NAME FROM described('rejects');
INSERT INTO staged.notices BY NAME FROM described('notices');
INSERT INTO staged.blind_spots BY NAME FROM described('blind_spots');

INSERT INTO staged.spans BY NAME
SELECT record, -record >> 31 AS first_number, -record % (1::BIGINT << 31) AS last_number
FROM (
    SELECT record FROM staged.cases UNION SELECT record FROM staged.reference_lines
    UNION SELECT record FROM staged.rejects UNION SELECT record FROM staged.notices
    UNION SELECT record FROM staged.blind_spots
);

-- Version 2 kept only the current row of each of these. They all get the record number -1.
INSERT INTO staged.spans BY NAME
SELECT -1 AS record, max(number) AS first_number, max(number) AS last_number
FROM archived WHERE in_force AND series IS NOT NULL;

INSERT INTO staged.families BY NAME SELECT *, -1 AS record FROM old.core.families;
INSERT INTO staged.problems BY NAME SELECT *, -1 AS record FROM old.core.problems;
INSERT INTO staged.pairs BY NAME SELECT *, -1 AS record FROM old.core.pairs;
INSERT INTO staged.manifests BY NAME SELECT *, -1 AS owner, -1 AS record FROM old.core.manifests;
INSERT INTO staged.groups BY NAME
SELECT group_key, family, problem_key, hardware, title, facets, missing_facets, device, architecture, -1 AS record
FROM old.core.groups;
