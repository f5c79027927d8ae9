-- The bulk of the bytes. No other table reads it, so it is built beside the numbered scripts.
-- Naming the compression spares DuckDB a trial of each kind.
CREATE TABLE core.manifests (
    digest VARCHAR USING COMPRESSION fsst,
    kind VARCHAR,
    spec VARCHAR USING COMPRESSION fsst,
    metadata VARCHAR USING COMPRESSION fsst
);

INSERT INTO core.manifests
WITH outdated AS (
    SELECT m.record FROM staged.manifests m JOIN staged.held h ON h.record = m.owner
    WHERE hash(digest) IN (SELECT hash(digest) FROM staged.manifests GROUP BY ALL HAVING count(*) > 1)
    QUALIFY row_number() OVER (PARTITION BY digest ORDER BY h.recency DESC, m.record DESC) > 1
)
SELECT digest, kind, spec, metadata FROM staged.manifests
WHERE owner IN (SELECT record FROM staged.held) AND record NOT IN (FROM outdated);
