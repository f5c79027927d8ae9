-- Publishers that were read but have no runs of their own: they passed on those of others.
SELECT source, title, url, licence, credit, restricted
FROM sources
WHERE source IN (SELECT source FROM core.snapshots WHERE in_force AND series IN (SELECT series FROM core.sightings))
  AND source NOT IN (SELECT source FROM core.groups)
ORDER BY source
