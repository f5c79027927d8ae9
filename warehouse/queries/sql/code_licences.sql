-- The licence of the code of each run in $digests. Each step is materialized, or every manifest would be parsed.
WITH run_specs AS MATERIALIZED (SELECT digest, spec FROM core.manifests WHERE digest IN ($digests)),
named AS MATERIALIZED (SELECT digest AS run_digest, spec ->> 'implementationDigest' AS digest FROM run_specs),
code_specs AS MATERIALIZED (SELECT run_digest, spec FROM core.manifests JOIN named USING (digest))
SELECT run_digest, coalesce(spec ->> '$.licensing.concluded', spec ->> '$.licensing.declared') AS licence
FROM code_specs
