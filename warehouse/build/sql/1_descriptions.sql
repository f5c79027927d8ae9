-- Publishers, families, problems and groups. Many snapshots describe each, and the newest wins.

CREATE TABLE core.publishers AS
SELECT * EXCLUDE (record) FROM registered
UNION ALL
SELECT p.* EXCLUDE (record) FROM staged.publishers p JOIN staged.held USING (record)
WHERE source NOT IN (SELECT source FROM registered)
QUALIFY recency = max(recency) OVER (PARTITION BY source);

CREATE TABLE core.families AS
SELECT f.* EXCLUDE (record) FROM staged.families f JOIN staged.held USING (record)
QUALIFY recency = max(recency) OVER (PARTITION BY family);

-- A problem gets the models of every problem that has the same definition.
CREATE TABLE core.problems AS
WITH described AS MATERIALIZED (FROM staged.problems JOIN staged.held USING (record)),
named AS (
    SELECT coalesce(definition, problem_key) AS subject, list_sort(list_distinct(flatten(list(models)))) AS models
    FROM described WHERE len(models) > 0 GROUP BY subject
)
SELECT p.* EXCLUDE (record, is_sample, recency)
           REPLACE (shapes::JSON AS shapes, axes::JSON AS axes, details::JSON AS details,
                    coalesce(named.models, []) AS models)
FROM described p LEFT JOIN named ON subject = coalesce(definition, problem_key)
QUALIFY row_number() OVER (PARTITION BY problem_key ORDER BY precedence DESC, recency DESC) = 1;

CREATE TABLE core.groups AS
SELECT g.group_key, g.family, p.source, p.benchmark, g.hardware, g.title, g.facets::JSON AS facets,
       g.missing_facets, g.problem_key, f.ranked_by, f.entrants, f.noise, f.users_own, p.suite_cases,
       coalesce(g.device, g.hardware) AS device, g.architecture
FROM staged.groups g
JOIN staged.held USING (record)
JOIN core.problems p USING (problem_key)
JOIN core.families f USING (family)
QUALIFY row_number() OVER (PARTITION BY g.group_key ORDER BY p.precedence DESC, recency DESC) = 1;

CREATE TABLE core.pairs AS
SELECT a_digest, b_digest, low, high FROM staged.pairs JOIN staged.held USING (record)
QUALIFY recency = max(recency) OVER (PARTITION BY a_digest, b_digest);

-- These keep their history: a row for each span.

CREATE TABLE core.cases AS
SELECT * EXCLUDE (record) REPLACE (axes::JSON AS axes, variable_axes::JSON AS variable_axes)
FROM staged.cases JOIN staged.description_spans USING (record);

CREATE TABLE core.reference_lines AS
SELECT * EXCLUDE (record) FROM staged.reference_lines JOIN staged.description_spans USING (record);

CREATE MACRO core.reference_lines_at(upto) AS TABLE
SELECT DISTINCT group_key, name, kind, latency_ns, score
FROM core.reference_lines JOIN core.series_at(upto) USING (series)
WHERE first_number <= upto
QUALIFY rank() OVER (PARTITION BY group_key ORDER BY is_sample, least(last_number, newest) DESC) = 1;

CREATE TABLE core.rejects AS
SELECT * EXCLUDE (record) FROM staged.rejects JOIN staged.description_spans USING (record);

CREATE TABLE core.notices AS
SELECT DISTINCT * EXCLUDE (record) FROM staged.notices JOIN staged.description_spans USING (record);

CREATE TABLE core.blind_spots AS
SELECT * EXCLUDE (record) FROM staged.blind_spots JOIN staged.description_spans USING (record);
