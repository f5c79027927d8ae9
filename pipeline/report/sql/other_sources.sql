-- Publishers that were read but have no runs of their own: the library's, and those that passed on others' runs.
SELECT source, title, url, licence, credit, restricted, source IN (SELECT source FROM library_files) AS is_library
FROM sources
WHERE is_library
   OR (source IN (SELECT source FROM core.snapshots WHERE in_force AND series IN (SELECT series FROM core.sightings))
       AND source NOT IN (SELECT source FROM core.groups))
ORDER BY source
