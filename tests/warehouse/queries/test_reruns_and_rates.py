"""How the commands mark rerun rows, and compare users' rates."""

import made_up
import pytest
from driver import House


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    """The sample's published PyC rows, the bundled reruns of them, and a table of rates."""
    folder = tmp_path_factory.mktemp("reruns")
    house = House(folder / "home")
    house.fetch("pyc", sample=True, publish=False)
    house.fetch("pyc-local", publish=False)
    rates = b"N,Triton (GB/s),Torch (GB/s)\n1024,300.0,295.0\n2048,624.32,312.16\n"
    house("import", made_up.write(folder / "softmax.csv", rates))
    return house


def test_a_row_that_was_rerun_is_marked_everywhere(house):
    verdicts = dict(house.rows("SELECT run_digest, verdict FROM replications WHERE ratio IS NOT NULL"))
    board = house("leaderboard", "gemm 4096x4096x4096", "--source", "pyc", "--format", "json").json
    assert [row["replications"] for row in board] == [[verdicts[row["run_digest"]]] for row in board]
    leader = board[0]["run_digest"]
    assert f"{verdicts[leader]}: " in house("show", leader).out
    assert verdicts[leader] in house("leaderboard", "gemm 4096x4096x4096").out
    assert verdicts[leader] in house("best", "gemm", "--source", "pyc", "--axis", "m=4096").out


def test_rates_compare_as_the_times_that_they_imply(house):
    runs = house.column("SELECT run_digest FROM runs WHERE source = 'timings' ORDER BY score")
    slow_small, fast_small, slow_large, fast_large = runs
    assert house("compare", fast_small, slow_small, "--format", "json").json["verdict"] == "tie"
    out = house("compare", fast_large, slow_large).out
    assert "faster: A takes 0.500 times as long" in out
    for said in (out, *(house(command, "softmax").out for command in ("find", "leaderboard", "best"))):
        assert "624.3 GB/s" in said and "score 624" not in said
    assert "624.3 GB/s" in house("show", fast_large).out
