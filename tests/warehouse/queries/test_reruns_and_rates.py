"""How the commands mark rerun rows, and compare users' rates."""


def test_a_row_that_was_rerun_is_marked_everywhere(measured):
    verdicts = dict(measured.rows("SELECT run_digest, verdict FROM replications WHERE ratio IS NOT NULL"))
    board = measured("leaderboard", "gemm 4096x4096x4096", "--source", "pyc", "--format", "json").json
    assert [row["replications"] for row in board] == [[verdicts[row["run_digest"]]] for row in board]
    leader = board[0]["run_digest"]
    assert f"{verdicts[leader]}: " in measured("show", leader).out
    assert verdicts[leader] in measured("leaderboard", "gemm 4096x4096x4096").out
    assert verdicts[leader] in measured("best", "gemm", "--source", "pyc", "--axis", "m=4096").out


def test_rates_compare_as_the_times_that_they_imply(measured):
    runs = measured.column(
        "SELECT run_digest FROM runs WHERE source = 'timings' AND time_ns IS NULL ORDER BY score"
    )
    slow_small, fast_small, slow_large, fast_large = runs
    assert measured("compare", fast_small, slow_small, "--format", "json").json["verdict"] == "tie"
    out = measured("compare", fast_large, slow_large).out
    assert "faster: A takes 0.500 times as long" in out
    for said in (out, *(measured(command, "softmax").out for command in ("find", "leaderboard", "best"))):
        assert "624.3 GB/s" in said and "score 624" not in said
    assert "624.3 GB/s" in measured("show", fast_large).out


def test_a_rate_that_ties_with_the_leaders_is_marked(measured):
    board = measured("leaderboard", "softmax", "--format", "json").json
    assert [row["score"] for row in board if row["within_noise"]] == [295.0]
    assert "≈ its rate is within noise" in measured("leaderboard", "softmax").out
