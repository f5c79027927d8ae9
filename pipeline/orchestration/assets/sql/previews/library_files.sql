SELECT hardware, count(*) AS files, sum(row_count)::BIGINT AS timings, sum(flagged_rows)::BIGINT AS with_findings
FROM library_files GROUP BY hardware ORDER BY timings DESC, hardware
