"""Scores on the real data: other tools' files, and the repository's baselines with the shipped audit."""

import os

import pytest
from driver import SHARED, House, needs_real_data
from made_up import sample, write

pytestmark = needs_real_data

ODD = SHARED / "data" / "odd-files"
REPOSITORY = os.environ.get("KERNELHOUSE_TEST_KERNELBENCH_REPO")
REVISION = "423217d9fda91e0c2d67e4a43bf62f96f6d104f1"


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    root = tmp_path_factory.mktemp("real")
    house = House(root / "home")
    if REPOSITORY:
        house.set(kernelbench_repo=REPOSITORY, kernelbench_revision=REVISION)
        house.fetch("kernelbench", "kernelbench-local", publish=False)
        times = {1: 0.004, 12: 2.0, 19: 4.0, 23: 7.0}
        results = {n: [sample(ms, gpu="NVIDIA H100 80GB HBM3")] for n, ms in times.items()}
        file = write(root / "h100_level1" / "eval_results.json", results)
        house.stage(file, host="H100_Modal", revision=REVISION, precision="fp32")
    house.stage(ODD / "solution-suffix", ODD / "nested-by-level")
    house.stage(ODD / "timeout-status", SHARED / "data" / "kernelbench" / "a100-old-format", level=1)
    house.stage(ODD / "one-stray-gpu" / "a", ODD / "one-stray-gpu" / "b", level=1, host="box")
    house.last_import = house("import", ODD / "baseline-meta", "--precision", "bf16")
    return house


def score(house, *arguments):
    return house("score", *arguments, "--format", "json").json[0]


def test_the_odd_files_give_their_right_answers(house):
    row = score(house, "solution-suffix", "--best-of", 2)
    assert (row["samples"], row["rejected"], row["pass_at_2"]) == (4, 0, 0.5)
    row = score(house, "nested-by-level")
    assert (row["level"], row["correct"], row["samples"]) == (2, 1, 2)
    nested = "SELECT benchmark FROM runs WHERE external_id ^@ 'nested' ORDER BY ALL"
    assert house.column(nested) == ["level2/7", "level2/9"]
    assert house.column("SELECT status FROM runs WHERE external_id ^@ 'timeout'") == ["timeout"] * 2
    assert "The file says fp32" in house.last_import.err
    row = score(house, "a", "b")
    assert (row["wins"], row["losses"], row["ties"], row["undecided"]) == (2, 0, 0, 1)


@pytest.mark.skipif(not REPOSITORY, reason="KERNELHOUSE_TEST_KERNELBENCH_REPO is not set")
def test_fp32_matches_the_repository_whose_history_has_the_a100(house):
    row = score(house, "h100")
    assert (row["baseline"], row["fast_0"], row["trusted_fast_0"], row["findings"]) == (
        "torch-eager",
        0.04,
        0.01,
        [],
    )
    suspects = "SELECT suspect FROM kernelbench_speedups WHERE baseline = 'torch-eager' ORDER BY problem_id"
    assert house.column(suspects) == ["beats_peak", "stale_problem", None, "zeros_pass"]
    assert "--host A100_modal --revision 7dd9cfa" in score(house, "a100-old-format")["advice"][0]
