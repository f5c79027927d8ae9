-- Each candidate that `evaluate` judged, the newest campaign first. None of their code goes into the page.
SELECT campaign, name, host, device, hardware, precision, atol, rtol, observed_at, group_key[8:19] AS "group", benchmark,
       level, sample_id, file, verdict, speedup, speedup_low, speedup_high, flags, claim, claimed_correct,
       regexp_split_to_array(core.shareable_reason(verdict, reason)[:500], '\r?\n') AS reason
FROM evaluations
ORDER BY observed_at DESC, campaign, name, level, problem_id, sample_id
