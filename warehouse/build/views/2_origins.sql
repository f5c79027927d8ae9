CREATE VIEW sources AS SELECT source, title, url, licence, credit, restricted FROM core.publishers;

CREATE VIEW snapshots AS
SELECT s.number, s.snapshot_id, s.source, s.mode, s.refresh, s.fetched_at, s.complete,
       s.content IS NOT NULL AS in_force, s.files, s.size_bytes,
       coalesce(r.runs, 0) AS runs, coalesce(j.rejects, 0) AS rejects, s.errors, s.notes, s.options
FROM core.snapshots s
LEFT JOIN (
    SELECT content, count(DISTINCT run_id) AS runs
    FROM core.sightings JOIN core.versions USING (version) GROUP BY content
) r USING (content)
LEFT JOIN (SELECT content, count(*) AS rejects FROM core.rejects GROUP BY content) j USING (content);

CREATE VIEW provenance AS
SELECT r.run_key, r.run_digest, r.source, s.route,
       arg_max(i.url, (s.number, i.url)) AS url,
       min(s.fetched_at) AS first_seen_at,
       max(s.fetched_at) AS fetched_at,
       arg_max(s.snapshot_id, s.number) AS snapshot_id,
       p.licence, p.credit
FROM core.sightings i
JOIN core.snapshots s USING (content)
JOIN core.results r USING (version)
LEFT JOIN core.publishers p ON p.source = r.source
GROUP BY ALL;

CREATE VIEW rejects AS
SELECT s.source, j.locator, j.reason, arg_max(s.snapshot_id, s.number) AS snapshot_id
FROM core.rejects j JOIN core.snapshots s USING (content)
GROUP BY ALL;

CREATE VIEW notices AS
WITH noticed AS (
    FROM core.notices
    UNION ALL
    -- A blind spot matters only where it hides something that an earlier snapshot saw.
    SELECT b.content, 'blind_spot',
           format('{} lists that held rows before prove nothing now ({}; for one, {}). Their rows are kept as listed.',
                  count(*), b.reason, min(b.endpoint))
    FROM core.blind_spots b
    WHERE b.endpoint <> '*'
      AND b.endpoint IN (SELECT endpoint FROM core.sightings i WHERE i.content < b.content)
    GROUP BY b.content, b.reason
)
SELECT s.source, n.kind, n.detail, arg_max(s.snapshot_id, s.number) AS snapshot_id
FROM noticed n JOIN core.snapshots s USING (content)
GROUP BY ALL;

CREATE VIEW manifests AS
SELECT digest, kind,
       ('{"apiVersion":"kernelindex.dev/v1alpha1","kind":"' || kind || '","metadata":' || metadata
           || ',"spec":' || spec || '}')::JSON AS manifest
FROM core.manifests;

CREATE VIEW measurements AS
WITH specs AS MATERIALIZED (
    SELECT r.run_digest, r.source, r.statistic,
           from_json(m.spec, '{"timing": {"primaryStatistic": "VARCHAR", "latencyNs": "MAP(VARCHAR, DOUBLE)"},
                               "measurements": [{"metric": "VARCHAR", "statistic": "VARCHAR", "unit": "VARCHAR", "value": "DOUBLE"}],
                               "sourceNative": {"metrics": "MAP(VARCHAR, DOUBLE)"}}') AS spec
    FROM runs r JOIN core.manifests m ON m.digest = r.run_digest
)
SELECT run_digest, source, 'latency' AS metric,
       -- The manifest's name for the main figure may be imprecise; the run's is not.
       CASE e.key WHEN spec.timing.primaryStatistic THEN statistic WHEN 'minimum' THEN 'min' WHEN 'maximum' THEN 'max'
                  ELSE e.key END AS statistic,
       'ns' AS unit, e.value
FROM (SELECT *, unnest(map_entries(spec.timing.latencyNs)) AS e FROM specs)
WHERE e.value IS NOT NULL
UNION ALL
SELECT run_digest, source, e.metric, e.statistic, e.unit, e.value
FROM (SELECT run_digest, source, unnest(spec.measurements) AS e FROM specs)
UNION ALL
SELECT run_digest, source, e.key, 'as_published', NULL, e.value
FROM (SELECT run_digest, source, unnest(map_entries(spec.sourceNative.metrics)) AS e FROM specs);
