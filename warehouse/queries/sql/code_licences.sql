-- The licence of the code of each run in $digests, which are joined by commas.
WITH runs AS MATERIALIZED (
    SELECT digest AS run_digest, spec ->> 'implementationDigest' AS digest
    FROM core.manifests m WHERE m.digest IN (SELECT unnest(string_split($digests, ',')))
)
SELECT run_digest, coalesce(spec ->> '$.licensing.concluded', spec ->> '$.licensing.declared') AS licence
FROM runs JOIN core.manifests USING (digest)
WHERE licence IS NOT NULL
