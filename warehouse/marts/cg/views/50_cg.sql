CREATE VIEW cg_runs AS
SELECT r.run_digest, r.group_key, r.evidence,
       r.benchmark AS case_name,
       r.implementation AS candidate,
       r.details ->> 'device' AS device,
       r.details ->> 'preconditioner' AS preconditioner,
       r.details ->> 'scope' AS scope,
       (r.details ->> 'threads')::INTEGER AS threads,
       r.latency_ns,
       (r.details ->> '$.work.iterations')::BIGINT AS iterations,
       (r.details ->> '$.work.matvecs')::BIGINT AS matvecs,
       (r.details ->> '$.work.restarts')::BIGINT AS restarts,
       r.details ->> 'algorithm' AS algorithm,
       (r.details ->> 'residual_over_tolerance')::DOUBLE AS residual_over_tolerance,
       (r.details ->> 'is_native')::BOOLEAN AS is_native,
       r.status,
       r.details ->> 'reason' AS reason,
       g.facets ->> 'campaign' AS campaign,
       g.facets ->> 'host' AS host,
       g.facets ->> 'configuration' AS configuration,
       r.hardware, r.source, r.observed_at, r.is_sample,
       -- A run's name gives its refresh interval only if that is not the published 50.
       CASE WHEN algorithm = 'standard' THEN coalesce((r.details ->> 'refresh')::BIGINT, 50) END AS refresh
FROM runs r JOIN core.groups g USING (group_key)
WHERE r.family = 'cg_time_to_solution';

CREATE VIEW cg_speedups AS
SELECT n.group_key, n.source, n.evidence, n.campaign, n.host, n.hardware, n.configuration, n.case_name, n.device,
       n.preconditioner, n.scope, n.threads, n.candidate,
       p.candidate AS peer,
       n.run_digest,
       p.run_digest AS peer_digest,
       n.latency_ns,
       p.latency_ns AS peer_latency_ns,
       p.latency_ns / n.latency_ns AS speedup,
       core.ratio_low(speedup, pair.low, pr.measured_low_ns, nr.measured_high_ns, greatest(nr.noise, pr.noise))
           AS speedup_low,
       core.ratio_high(speedup, pair.high, pr.measured_high_ns, nr.measured_low_ns, greatest(nr.noise, pr.noise))
           AS speedup_high,
       (nr.details -> 'work') = (pr.details -> 'work') AS same_work,
       n.is_sample, n.refresh
FROM cg_runs n
JOIN cg_runs p USING (group_key)
JOIN runs nr ON nr.run_digest = n.run_digest
JOIN runs pr ON pr.run_digest = p.run_digest
LEFT JOIN core.pairs pair ON pair.a_digest = p.run_digest AND pair.b_digest = n.run_digest
WHERE n.is_native AND NOT p.is_native AND n.status = 'passed' AND p.status = 'passed';

CREATE VIEW reproductions AS
WITH published AS (
    SELECT case_name, candidate, device, preconditioner, algorithm, iterations, matvecs, restarts,
           count(*) AS published_rows
    FROM cg_runs WHERE source = 'cg-baseline'
    GROUP BY ALL
)
SELECT l.run_digest, l.source, l.campaign, l.host, l.configuration, l.case_name, l.candidate, l.device,
       l.preconditioner, l.iterations, l.matvecs, l.restarts,
       p.iterations AS published_iterations,
       p.matvecs AS published_matvecs,
       p.restarts AS published_restarts,
       l.iterations = p.iterations AND l.matvecs = p.matvecs AND l.restarts IS NOT DISTINCT FROM p.restarts AS same_work
FROM cg_runs l
JOIN runs r USING (run_digest)
JOIN published p
  ON (l.case_name, l.preconditioner, l.algorithm) = (p.case_name, p.preconditioner, p.algorithm)
 -- SciPy's own solvers never restart, so each is its own method; all others share one.
 AND (l.candidate = p.candidate OR (l.restarts IS NOT NULL AND p.restarts IS NOT NULL))
WHERE l.source = 'cg-local' AND l.status = 'passed' AND (r.details ->> 'published_method')::BOOLEAN
QUALIFY 1 = row_number() OVER (
    PARTITION BY l.run_digest
    ORDER BY l.candidate = p.candidate DESC, l.device = p.device DESC, p.published_rows DESC, p.iterations, p.matvecs);
