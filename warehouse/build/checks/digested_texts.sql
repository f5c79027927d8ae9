-- A spec is stored in canonical form, so its digest is that of this text.
SELECT digest, encode('{"apiVersion":"kernelindex.dev/v1alpha1","kind":"' || kind || '","spec":' || spec || '}')
FROM query_table($manifests)
