CREATE VIEW sources AS SELECT source, title, url, licence, credit, restricted FROM core.publishers;

-- Each run's spans, cut so that none overlap, and then counted by their ends.
CREATE VIEW core.run_counts AS
WITH spans AS (
    SELECT series, greatest(first_number, reached + 1) AS first_number, last_number, count(*) AS runs
    FROM (
        SELECT series, first_number, last_number,
               max(last_number) OVER (PARTITION BY series, run_id ORDER BY first_number, last_number
                                      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reached
        FROM core.sightings JOIN core.versions USING (version)
    )
    WHERE last_number > coalesce(reached, 0)
    GROUP BY ALL
),
steps AS (
    SELECT series, unnest([first_number, last_number + 1]) AS number, unnest([runs, -runs]) AS step FROM spans
)
SELECT s.number, sum(step)::BIGINT AS runs
FROM core.snapshots s
JOIN (SELECT series, number, sum(step) AS step FROM steps GROUP BY ALL) t ON t.series = s.series AND t.number <= s.number
WHERE s.in_force
GROUP BY s.number;

CREATE VIEW core.reject_counts AS
SELECT s.number, sum(j.rejects)::BIGINT AS rejects
FROM core.snapshots s
JOIN (SELECT series, first_number, last_number, count(*) AS rejects FROM core.rejects GROUP BY ALL) j
  ON j.series = s.series AND s.number BETWEEN j.first_number AND j.last_number
WHERE s.in_force
GROUP BY s.number;

-- A note is hidden with its run, when the import that brought the run is withdrawn.
CREATE VIEW core.shown_snapshots AS
SELECT * REPLACE (
    if(mode = 'note'
           AND NOT EXISTS (FROM core.versions v WHERE v.run_key = (s.options ->> 'run_key'))
           AND NOT EXISTS (FROM core.versions v WHERE v.run_digest = (s.options ->> 'run_digest')),
       '{}'::JSON, options) AS options)
FROM core.snapshots s;

CREATE VIEW snapshots AS
SELECT s.number, s.snapshot_id, s.source, s.mode, s.refresh, s.fetched_at, s.complete, s.in_force, s.files,
       s.size_bytes, coalesce(r.runs, 0) AS runs, coalesce(j.rejects, 0) AS rejects, s.errors, s.notes, s.options,
       s.failure
FROM core.shown_snapshots s LEFT JOIN core.run_counts r USING (number) LEFT JOIN core.reject_counts j USING (number);

CREATE VIEW provenance AS
SELECT r.run_key, r.run_digest, r.source, i.route,
       arg_max(i.url, (i.last_number, i.url)) AS url,
       min(i.first_seen_at) AS first_seen_at,
       max(i.last_seen_at) AS fetched_at,
       arg_max(i.snapshot_id, i.last_number) AS snapshot_id,
       p.licence, p.credit
FROM core.dated_sightings i
JOIN core.results r USING (version)
LEFT JOIN core.publishers p ON p.source = r.source AND NOT r.users_own
GROUP BY ALL;

CREATE VIEW rejects AS
SELECT s.source, j.locator, j.reason, arg_max(s.snapshot_id, s.number) AS snapshot_id
FROM core.rejects j JOIN core.snapshots s ON s.number = j.last_number
GROUP BY ALL;

CREATE VIEW notices AS
WITH noticed AS (
    SELECT last_number AS number, kind, detail FROM core.notices
    UNION ALL
    -- A blind spot matters only where it hides something that an earlier snapshot saw.
    SELECT b.last_number, 'blind_spot',
           format('{} that had rows could not be read in full ({}; for example, {}). Earlier rows are kept.',
                  CASE count(*) WHEN 1 THEN '1 list' ELSE count(*) || ' lists' END, b.reason, min(b.endpoint))
    FROM (SELECT endpoint, reason, expected, max(last_number) AS last_number FROM core.blind_spots GROUP BY ALL) b
    JOIN (SELECT endpoint, min(first_number) AS since FROM core.sightings GROUP BY endpoint) USING (endpoint)
    WHERE b.endpoint <> '*' AND NOT b.expected AND since < b.last_number
    GROUP BY b.last_number, b.reason
)
SELECT s.source, n.kind, n.detail, arg_max(s.snapshot_id, s.number) AS snapshot_id
FROM noticed n JOIN core.snapshots s USING (number)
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
