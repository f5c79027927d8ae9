-- The lines of each note that has several. In `notes`, as in all the page's text, a line break is spelled out.
SELECT DISTINCT n.text, regexp_split_to_array(n.text[:500] || if(len(n.text) > 500, '…', ''), '\r?\n') AS lines
FROM core.notes n SEMI JOIN core.standing USING (run_id)
WHERE contains(n.text, chr(10))
ORDER BY n.text
