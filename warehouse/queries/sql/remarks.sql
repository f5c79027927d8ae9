-- The findings, reruns and notes of one run.
SELECT (SELECT list({'code': code, 'detail': detail} ORDER BY code, detail)
        FROM core.findings WHERE run_digest = $digest) AS findings,
       (SELECT list({'verdict': verdict, 'ratio': ratio, 'rerun_digest': rerun_digest, 'caveat': caveat}
                    ORDER BY ratio IS NULL, verdict, rerun_digest)
        FROM core.replication_marks WHERE run_digest = $digest) AS replications,
       (SELECT list({'kind': kind, 'text': text, 'noted_at': noted_at, 'note_id': note_id, 'noted_digest': noted_digest}
                    ORDER BY number)
        FROM core.notes WHERE run_id = md5_number($run_key)) AS notes
