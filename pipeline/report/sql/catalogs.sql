-- Publishers that were read but have no runs of their own: they passed on those of others.
SELECT source, title, url, licence, credit, restricted
FROM sources
WHERE source IN (SELECT source FROM snapshots WHERE in_force AND runs > 0)
  AND source NOT IN (SELECT source FROM groups)
ORDER BY source
