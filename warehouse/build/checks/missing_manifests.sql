SELECT run_digest AS digest, 'it has no manifest' AS fault
FROM core.versions ANTI JOIN core.manifests m ON m.digest = run_digest
