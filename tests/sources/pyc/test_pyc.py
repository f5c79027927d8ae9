import pytest
from made_up import readout, write


@pytest.fixture
def fetch(house, tmp_path):
    def fetch(*rows):
        return house.set(pyc_url=write(tmp_path / "suite.json", {"rows": rows, "plots": []})).fetch("pyc")

    return fetch


def test_spellings_of_one_shape_precision_and_architecture_are_one_group(house, fetch):
    fetch(
        readout("a", 0.3),
        readout("b", 0.2, shape="1024^3", precision="BF16", arch="sm_90"),
        readout("c", "0.1", shape="1024 x 1024 x 1024", precision="bfloat16", arch=9.0),
        readout("other lane", 0.05, lane="perf"),
    )
    assert house.rows("SELECT implementation, rank, group_size, statistic FROM leaderboard ORDER BY ALL") == [
        ("a", 3, 3, "min"),
        ("b", 2, 3, "min"),
        ("c", 1, 3, "min"),
        ("other lane", 1, 1, "min"),
    ]


def test_rows_that_lack_a_facet_are_ranked_against_nothing(house, fetch):
    fetch(readout("a", 0.3, shape=None), readout("b", 0.2, shape=None))
    assert house.column("SELECT group_size FROM leaderboard") == [1, 1]
    a, b = house.column("SELECT run_digest FROM runs")
    assert house("compare", a, b, "--format", "json", status=3).json["differences"] == [
        {"facet": "shape", "a": None, "b": None}
    ]


def test_repeated_rows_and_overwritten_files_are_all_kept(house, fetch):
    fetch(readout("a", 0.3), readout("a", 0.3))
    fetch(readout("b", 0.2), readout("a", 0.3))
    assert house.rows("SELECT implementation, listed, observed_at FROM runs ORDER BY ALL") == [
        ("a", False, None),
        ("a", True, None),
        ("b", True, None),
    ]


def test_throughput_is_checked_against_the_unrounded_time(house, fetch):
    flops = 2 * 1024**3
    fetch(
        readout("rounded", 0.009, tflops=flops / 0.00851e9),
        readout("wrong", 0.009, tflops=flops / 0.0084e9),
        readout("unchecked", 0.009, skip_reference=1),
    )
    assert house.rows(
        "SELECT implementation, code FROM findings JOIN runs USING (run_digest) ORDER BY ALL"
    ) == [
        ("unchecked", "correctness_unchecked"),
        ("wrong", "throughput_mismatch"),
    ]


def test_an_emptied_file_fails_the_fetch_and_keeps_the_last_rows(house, fetch):
    fetch(readout("a", 0.3))
    assert not fetch().complete
    assert house.column("SELECT listed FROM runs") == [True]
