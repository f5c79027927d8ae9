-- The archive's history. Snapshots with equal bytes share one `content`, so a daily fetch of an
-- unchanged upstream adds one row here and none elsewhere. A snapshot out of force has no content.
CREATE TABLE core.snapshots AS
SELECT * REPLACE (fetched_at::TIMESTAMP AS fetched_at, options::JSON AS options),
       len(errors) = 0 AS complete,
       CASE mode WHEN 'fetch' THEN source ELSE mode END AS route
FROM archived;

CREATE MACRO core.contents_at(upto) AS TABLE
SELECT content,
       min(source) AS reader,
       min(mode) AS mode,
       min(number) AS first_number,
       max(number) AS last_number
FROM core.snapshots
WHERE content IS NOT NULL AND number <= upto
GROUP BY content;

CREATE TABLE core.rejects AS SELECT content, locator, reason FROM staged.rejects;
CREATE TABLE core.notices AS SELECT DISTINCT content, kind, detail FROM staged.notices;
CREATE TABLE core.blind_spots AS SELECT content, endpoint, reason FROM staged.blind_spots;
