-- The manifests are most of the bytes, so they are kept from the last database and only the differences are
-- written. No other table reads them, so this runs beside the numbered scripts.

-- Naming the compression spares DuckDB a trial of each kind.
CREATE TABLE IF NOT EXISTS core.manifests (
    digest VARCHAR USING COMPRESSION fsst,
    kind VARCHAR,
    spec VARCHAR USING COMPRESSION fsst,
    metadata VARCHAR USING COMPRESSION fsst
);

-- A digest covers the kind and the spec, but not the metadata. The newest metadata wins.
CREATE TEMP TABLE outdated AS
SELECT m.record FROM staged.manifests m JOIN staged.held h ON h.record = m.owner
WHERE hash(digest) IN (SELECT hash(digest) FROM staged.manifests GROUP BY ALL HAVING count(*) > 1)
QUALIFY row_number() OVER (PARTITION BY digest ORDER BY h.recency DESC, m.record DESC) > 1;

CREATE TEMP VIEW wanted AS
FROM staged.manifests WHERE owner IN (SELECT record FROM staged.held) AND record NOT IN (FROM outdated);

DELETE FROM core.manifests m
WHERE NOT EXISTS (FROM wanted w WHERE w.digest = m.digest AND w.metadata IS NOT DISTINCT FROM m.metadata);

CREATE TEMP TABLE missing AS SELECT record FROM wanted ANTI JOIN core.manifests USING (digest);

CREATE TEMP VIEW added_manifests AS
SELECT digest, kind, spec, metadata FROM staged.manifests SEMI JOIN missing USING (record);

INSERT INTO core.manifests FROM added_manifests;
