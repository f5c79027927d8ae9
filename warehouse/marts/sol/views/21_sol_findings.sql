CREATE MACRO core.below_bound(time_ns, bound_ns) AS
format('{} is below the bound of {}: the bound is wrong, or the run skips work.', core.time_in_words(time_ns), core.time_in_words(bound_ns));

INSERT INTO core.findings BY NAME
SELECT v.run_digest, v.group_key, 'beats_bound' AS code, core.below_bound(v.latency_ns, l.latency_ns) AS detail
FROM core.standing JOIN core.versions v USING (version) JOIN reference_lines l USING (group_key)
WHERE l.kind = 'bound' AND v.latency_ns < l.latency_ns;
