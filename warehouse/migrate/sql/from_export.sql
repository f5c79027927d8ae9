-- The views of a Parquet snapshot, as `exported_*`, as input to the build. Each snapshot is a series of its own.

-- An export of some sources lacks the snapshots of a catalog that brought their runs.
CREATE TEMP TABLE archived AS
SELECT coalesce(s.number, (SELECT coalesce(max(number), 0) FROM exported_snapshots)
                          + row_number() OVER (ORDER BY p.fetched_at, snapshot_id)) AS number,
       snapshot_id, coalesce(s.source, p.route) AS source,
       coalesce(s.mode, CASE WHEN p.route IN ('import', 'rerun', 'sample') THEN p.route ELSE 'fetch' END) AS mode,
       coalesce(s.refresh, '') AS refresh, coalesce(s.fetched_at, p.fetched_at) AS fetched_at,
       coalesce(s.options, '{}') AS options, s.files, s.size_bytes, coalesce(s.in_force, true) AS in_force,
       false AS is_about_notes, coalesce(s.errors, []) AS errors, coalesce(s.notes, []) AS notes,
       NULL::VARCHAR AS failure
FROM exported_snapshots s
FULL JOIN (
    SELECT snapshot_id, min(route) AS route, max(fetched_at) AS fetched_at FROM exported_provenance GROUP BY ALL
) p USING (snapshot_id);

ALTER TABLE archived ADD COLUMN series BIGINT;
UPDATE archived SET series = number;

CREATE TEMP TABLE registered AS SELECT *, 0 AS record FROM exported_sources;

-- Exports of schema version 1 lack the columns of the empty row.
CREATE TEMP TABLE numbered_runs AS
SELECT *, row_number() OVER (ORDER BY run_key) AS record
FROM (
    FROM exported_runs
    UNION ALL BY NAME
    SELECT NULL::DOUBLE AS measured_low_ns, NULL::DOUBLE AS measured_high_ns, NULL::VARCHAR AS measured_basis,
           NULL::DOUBLE AS noise
    WHERE false
);

INSERT INTO staged.runs BY NAME
SELECT run_key, run_digest, comparison_key, group_key, external_id, implementation, status, evidence, latency_ns,
       statistic, score, time_ns, tflops, observed_at, code_url, details, f.findings, record,
       coalesce(measured_low_ns, low_ns) AS low_ns, coalesce(measured_high_ns, high_ns) AS high_ns,
       coalesce(measured_basis, interval_basis) AS interval_basis, CASE noise WHEN 0 THEN 2 ELSE 1 END AS processes,
       false AS key_is_provisional, 0 AS precedence,
       run_digest IN (SELECT run_digest FROM exported_findings WHERE code = 'superseded') AS superseded
FROM numbered_runs
LEFT JOIN (
    SELECT run_digest, to_json(list({'code': code, 'detail': detail})) AS findings FROM exported_findings GROUP BY ALL
) f USING (run_digest);

INSERT INTO staged.spans BY NAME
SELECT r.record, a.number AS first_number, a.number AS last_number, '*' AS endpoint, p.url
FROM numbered_runs r JOIN exported_provenance p USING (run_key, run_digest) JOIN archived a USING (snapshot_id)
WHERE r.is_sample = (a.mode = 'sample');

-- Record 0 stands for every description.
INSERT INTO staged.spans BY NAME
SELECT 0 AS record, max(number) AS first_number, max(number) AS last_number FROM archived WHERE in_force;

INSERT INTO staged.manifests BY NAME
SELECT digest, kind, manifest -> 'spec' AS spec, manifest -> 'metadata' AS metadata, 0 AS owner, 0 AS record
FROM exported_manifests;

INSERT INTO staged.reference_lines BY NAME
SELECT group_key, name, kind, latency_ns, score, 0 AS record FROM exported_reference_lines;
