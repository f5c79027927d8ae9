SELECT name, level, baseline, round(fast_0, 3) AS fast_0, round(fast_1, 3) AS fast_1, round(fast_2, 3) AS fast_2
FROM kernelbench_scores ORDER BY ALL
