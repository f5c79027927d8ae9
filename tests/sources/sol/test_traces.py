import pytest
from fake_sol import kernel
from made_up import json_lines, trace, write

ESTIMATE = "SELECT estimated_score, estimated_rank, scored_cases FROM sol_estimates"
CASES = "SELECT estimated_score FROM sol_trace_cases ORDER BY case_number"


@pytest.fixture
def load(house, sol, tmp_path):
    def load(*lines):
        house.fetch(publish=False)
        return house("import", write(tmp_path / "mine" / "trace.jsonl", json_lines(lines)))

    return load


def test_a_whole_trace_gets_a_capped_estimate_and_stays_off_the_leaderboard(house, load):
    assert "measured elsewhere" in load(trace(128, 0.005), trace(256, 0.05)).out
    assert house.column(CASES) == pytest.approx([1, 0.5])
    assert house.one(ESTIMATE) == (pytest.approx(0.75), 3, 2)
    assert house.one("SELECT count(*) FROM leaderboard WHERE family = 'sol_execbench_trace'") == 0
    assert house.column("SELECT observed_at FROM runs WHERE family = 'sol_execbench_trace'") == [None, None]


def test_a_failed_case_scores_nothing_and_a_case_run_again_counts_once(house, load):
    load(trace(128, 0.05, clock="11:00:00"), trace(128, 0.02), trace(256, None))
    assert house.column(CASES) == pytest.approx([0.5, 0])
    assert house.one(ESTIMATE) == (pytest.approx(0.25), 4, 2)


@pytest.mark.parametrize(
    ("line", "scored", "note"),
    [
        (trace(128, 0.05), 1, "1 of 2 cases"),
        (trace(64, 0.05), 0, "its cases"),
        (trace(128, 0.05, gpu="AMD Radeon Graphics"), 0, "its GPU"),
        (trace(128, 0.05, definition="other"), 0, "no fetched kernel"),
    ],
)
def test_there_is_no_total_without_every_case_on_the_boards_gpu(house, load, line, scored, note):
    assert note in load(line).out
    assert house.one(ESTIMATE) == (None, None, scored)


def test_equal_cases_pair_off_in_order(house, sol, load):
    sol.kernels[1] = kernel(1, "007_rms_norm", sizes=(128, 128))
    load(trace(128, 0.05), trace(128, 0.02, clock="10:00:01"))
    assert house.column(CASES) == pytest.approx([0.5, 0.8])


def test_a_cut_off_last_line_is_a_reject(house, tmp_path):
    house(
        "import", write(tmp_path / "t.jsonl", b"\n" + json_lines([trace(128, 0.05), trace(256, 0.05)])[:-30])
    )
    locator, reason = house.one("SELECT locator, reason FROM rejects")
    assert locator.endswith("t.jsonl line 3") and "cut off" in reason
    assert house.one("SELECT count(*) FROM runs") == 1
