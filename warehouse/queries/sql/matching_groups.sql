-- Problems, each with its groups, that every one of $words matches. A word that is some problem's
-- alias (or, with $whole_names, its whole name) matches only such problems. Any other matches part of
-- a name, keyword or group title, with no regard to case or punctuation.
WITH candidates AS MATERIALIZED (
    SELECT p.problem_key, p.source, p.benchmark, p.aliases, p.shapes, p.dtypes, p.axes,
           g.group_key, g.family, g.hardware, g.title, g.facets, g.runs, g.entrants, g.leader_digest,
           list_transform(p.aliases || CASE WHEN $whole_names THEN [p.benchmark] ELSE [] END, lambda n: lower(n))
               || [lower(p.problem_key)] AS names,
           regexp_replace(lower(concat_ws('|', p.benchmark, p.source, array_to_string(p.keywords, '|'), g.title)),
                          '[^\pL\pN|]', '', 'g') AS text
    FROM problems p LEFT JOIN groups g USING (problem_key)
),
words AS (
    SELECT word, regexp_replace(word, '[^\pL\pN]', '', 'g') AS squashed,
           EXISTS (FROM candidates WHERE list_contains(names, word)) AS is_name
    FROM (SELECT lower(unnest($words::VARCHAR[])) AS word)
)
SELECT source, benchmark, aliases[1] AS label, shapes, dtypes, axes, hardware, title, runs, entrants,
       family, problem_key, group_key, leader_digest
FROM candidates c
WHERE NOT EXISTS (
        FROM words
        WHERE NOT CASE WHEN is_name THEN list_contains(c.names, word)
                       WHEN regexp_matches(word, '^(sha256:)?[0-9a-f]{8,}$')
                            AND starts_with(c.group_key, 'sha256:' || replace(word, 'sha256:', '')) THEN true
                       ELSE squashed <> '' AND contains(c.text, squashed) END)
  AND ($gpu IS NULL OR regexp_matches(coalesce(hardware, title), '(?i)(^|[^a-z0-9])\Q' || replace($gpu, '\', '') || '\E($|[^a-z0-9])'))
  AND ($source IS NULL OR source = $source)
  AND NOT EXISTS (
        FROM (SELECT unnest($axis_names::VARCHAR[]) AS name, unnest($axis_values::BIGINT[]) AS value)
        WHERE NOT coalesce(json_contains(c.axes -> name, value::VARCHAR), false))
