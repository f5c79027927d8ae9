-- A spec is stored in canonical form, so its digest is that of the text.
SELECT digest, 'its manifest has another digest' AS fault
FROM core.manifests
WHERE digest[8:] <> sha256('{"apiVersion":"kernelindex.dev/v1alpha1","kind":"' || kind || '","spec":' || spec || '}')
UNION ALL
SELECT run_digest, 'it has no manifest' FROM core.versions ANTI JOIN core.manifests m ON m.digest = run_digest
