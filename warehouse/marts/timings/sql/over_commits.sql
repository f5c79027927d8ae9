-- The whole history of the groups $keys, with the columns of `records` where they apply.
SELECT h.*, r.observed_at, r.record_number, r.held_until
FROM timing_history h LEFT JOIN records r USING (group_key, run_digest)
WHERE list_contains($keys::VARCHAR[], h.group_key)
ORDER BY list_transform(regexp_extract_all(h.title, '\d+'), lambda n: try_cast(n AS HUGEINT)), h.title, h.group_key,
         CASE WHEN h.implementation <> h.import_name THEN h.implementation END, h.step
