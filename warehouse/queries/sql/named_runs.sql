-- The groups with a run whose id is $id, whose digest starts with $digest, or that has a name like $pattern:
-- its import's, its commit's or a finding's.
WITH current AS NOT MATERIALIZED (FROM core.standing JOIN core.versions USING (version)),
names AS (
    SELECT DISTINCT group_key, unnest([details ->> 'name', details ->> 'commit']) AS name
    FROM current WHERE group_key IN (SELECT group_key FROM core.groups WHERE users_own)
    UNION
    SELECT group_key, code FROM core.findings
)
SELECT group_key FROM names WHERE regexp_matches(core.squashed(replace(name, '|', '')), $pattern)
UNION
SELECT group_key FROM current WHERE core.is_id(lower(external_id), $id) OR starts_with(run_digest, $digest)
