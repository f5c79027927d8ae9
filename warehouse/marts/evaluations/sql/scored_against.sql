-- An evaluated run is named by its records, not by an import's options.
SELECT name, run_digest FROM core.evaluations
