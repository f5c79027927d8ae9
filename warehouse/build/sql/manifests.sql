-- The bulk of the bytes. No other table reads it, so it is built beside the numbered scripts.
CREATE TABLE core.manifests AS
SELECT digest, kind, spec, metadata FROM staged.manifests
WHERE record IN (SELECT max(record) FROM staged.manifests GROUP BY md5_number(digest));
