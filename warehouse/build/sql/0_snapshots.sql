-- A sample that a fetch replaced is also out of force, but it holds no private text.
CREATE MACRO core.is_withdrawn(in_force, mode) AS NOT in_force AND mode NOT IN ('withdraw', 'sample');

-- The archive's history. A source's fetches are one `series`, and each import is a series of its own.
-- A withdrawn snapshot keeps its number, but its text is removed.
CREATE TABLE core.snapshots AS
SELECT * REPLACE (fetched_at::TIMESTAMP AS fetched_at,
                  if(core.is_withdrawn(in_force, mode), '{}', options)::JSON AS options,
                  if(core.is_withdrawn(in_force, mode), [], notes) AS notes,
                  if(core.is_withdrawn(in_force, mode), NULL, failure) AS failure,
                  if(core.is_withdrawn(in_force, mode) AND len(errors) > 0, ['It failed.'], errors) AS errors),
       len(errors) = 0 AS complete,
       CASE mode WHEN 'fetch' THEN source ELSE mode END AS route
FROM archived;

CREATE MACRO core.newest() AS (SELECT max(number) FROM core.snapshots);

-- Each series as of a snapshot, with its newest snapshot in force.
CREATE MACRO core.series_at(upto) AS TABLE
SELECT series, min(mode) AS mode, max(number) AS newest
FROM core.snapshots
WHERE in_force AND series IS NOT NULL AND number <= upto
GROUP BY series;

-- A span says that every snapshot of a series from first_number to last_number held a record.
-- Here each span is narrowed to the snapshots that are in force.
CREATE TABLE staged.nearest_in_force AS
SELECT number, series, mode = 'sample' AS is_sample,
       min(number) FILTER (in_force) OVER (PARTITION BY series ORDER BY number DESC) AS from_here,
       max(number) FILTER (in_force) OVER (PARTITION BY series ORDER BY number) AS up_to_here
FROM core.snapshots;

CREATE VIEW staged.spans_in_force AS
SELECT s.record, a.series, a.is_sample, a.from_here AS first_number, b.up_to_here AS last_number,
       s.endpoint, s.url, s.board_rank
FROM staged.spans s
JOIN staged.nearest_in_force a ON a.number = s.first_number
JOIN staged.nearest_in_force b ON b.number = s.last_number
WHERE a.from_here <= b.up_to_here;

-- The records that a snapshot in force holds. A greater `recency` means seen later.
CREATE TABLE staged.held AS
SELECT record, bool_or(is_sample) AS is_sample, (max(last_number)::HUGEINT << 64) + record AS recency
FROM staged.spans_in_force
GROUP BY record;

-- The spans of everything but runs.
CREATE TABLE staged.description_spans AS
SELECT record, series, is_sample, first_number, last_number
FROM staged.spans_in_force
WHERE url IS NULL AND board_rank IS NULL;
