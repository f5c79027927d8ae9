-- Things that many snapshots describe. The newest description stands.

CREATE TABLE core.publishers AS
SELECT * EXCLUDE (content, record) FROM staged.publishers
QUALIFY record = max(record) OVER (PARTITION BY source);

CREATE TABLE core.families AS
SELECT * EXCLUDE (content, record) FROM staged.families
QUALIFY record = max(record) OVER (PARTITION BY family);

CREATE TABLE core.problems AS
SELECT * EXCLUDE (content, record) REPLACE (shapes::JSON AS shapes, axes::JSON AS axes, details::JSON AS details)
FROM staged.problems
QUALIFY row_number() OVER (PARTITION BY problem_key ORDER BY precedence DESC, record DESC) = 1;

CREATE TABLE core.groups AS
SELECT g.group_key, g.family, p.source, p.benchmark, g.hardware, g.title, g.facets::JSON AS facets,
       g.missing_facets, g.problem_key, f.ranked_by, f.entrants, f.noise
FROM staged.groups g
JOIN core.problems p USING (problem_key)
JOIN core.families f USING (family)
QUALIFY row_number() OVER (PARTITION BY g.group_key ORDER BY p.precedence DESC, g.record DESC) = 1;

-- These two keep every content's rows, so that a revised bound can be seen.
CREATE TABLE core.cases AS
SELECT * EXCLUDE (record) REPLACE (axes::JSON AS axes, variable_axes::JSON AS variable_axes)
FROM staged.cases;

CREATE TABLE core.reference_lines AS SELECT * EXCLUDE (record) FROM staged.reference_lines;

CREATE MACRO core.reference_lines_at(upto) AS TABLE
SELECT l.* EXCLUDE (content)
FROM core.reference_lines l JOIN core.contents_at(upto) c USING (content)
QUALIFY rank() OVER (PARTITION BY group_key ORDER BY c.mode = 'sample', c.last_number DESC) = 1;

CREATE TABLE core.pairs AS
SELECT a_digest, b_digest, low, high FROM staged.pairs
QUALIFY record = max(record) OVER (PARTITION BY a_digest, b_digest);
