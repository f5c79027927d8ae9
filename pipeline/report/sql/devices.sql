SELECT DISTINCT name
FROM (SELECT unnest([device, hardware]) AS name FROM core.groups SEMI JOIN shown_groups USING (group_key))
WHERE name IS NOT NULL
ORDER BY name
