-- An evaluated kernel's verdict, its author's claim, and its code.
SELECT verdict, reason, speedup, speedup_low, speedup_high, reference_ns, flags,
       claim, claimed_correct, claimed_ns, claimed_hardware, source_digest, source_code
FROM evaluations JOIN evaluation_sources USING (run_digest, source_digest)
WHERE run_digest = $digest
