import json
import re

import pytest
from driver import House
from made_up import write
from made_up_reruns import audited, kernel, rerun, timed

from kernelhouse.sources.reruns.result_files import BUNDLED

FAILED = {"status": "failed", "shape": None, "check": None}
FILES = {
    "eager": rerun(
        "kernelbench",
        timed(1, 2.0, **audited()),
        timed(2, None, reason="OutOfMemoryError: CUDA out of memory."),
        timed(3, None, reason="stopped at the time limit of 300 s"),
        timed(4, None, reason="ValueError: no"),
        timed(5, 1.0, samples_ns=[]),
        timed(6, 1.0, samples_ns=[-1]),
        timed(1, 9.0),
    ),
    "compiled": rerun(
        "kernelbench", timed(1, 1.0), id="compiled", mode="torch-compile-inductor", complete=False
    ),
    "later": rerun("kernelbench", timed(1, 2.5), id="later", started_at="2026-09-02T10:00:00+00:00"),
    "new torch": rerun("kernelbench", timed(1, 0.1), id="new torch", torch="2.12.0"),
    "bf16": rerun("kernelbench", timed(1, 0.2), id="bf16", precision="bf16"),
    "cpu": rerun("kernelbench", timed(1, 90.0, samples_ns=[90_000_000]), id="cpu", device="cpu", gpu=None),
    "pyc": rerun(
        "pyc",
        kernel("checked", 0.3, 0.1, 0.2),
        kernel("unchecked", 0.4, check=None),
        kernel("broken", **FAILED, reason="it does not compile: nvcc exited with status 1"),
        kernel("wrong", **FAILED, reason="its result is wrong at 512x512x512: max_abs_diff is 3"),
        kernel("ada", status="ineligible", reason="it is built for sm89, and this GPU is sm90"),
    ),
}


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns")
    house = House(folder / "home")
    house.load(*(write(folder / f"{name}.json", file) for name, file in FILES.items()))
    return house


def test_a_timed_problem_keeps_its_samples_environment_and_work(imported):
    run = "FROM runs WHERE external_id = 'first/torch-eager/level1/1'"
    assert imported.one(f"SELECT source, evidence, latency_ns, statistic, details -> 'samples_ns' {run}") == (
        "kernelbench-local",
        "controlled",
        2_000_000,
        "mean",
        [1_999_800, 1_999_900, 2_000_000, 2_000_100, 2_000_200],
    )
    # Student's t for five samples is 2.776, and their standard error is 70.7 ns.
    assert imported.one(f"SELECT measured_high_ns - latency_ns {run}") == pytest.approx(196, abs=4)
    assert imported.one(f"SELECT facets ->> 'software' FROM groups SEMI JOIN ({run}) USING (group_key)") == (
        "torch 2.11.0, triton 3.6.0, cuDNN 91900, driver 580.1"
    )
    # Later reruns of this problem had no audit.
    assert imported.one(
        f"SELECT shapes, dtypes, flops FROM problems SEMI JOIN ({run}) USING (problem_key)"
    ) == (
        {"a": [1024, 1024]},
        ["fp32"],
        2 * 1024**3,
    )


def test_only_the_latest_of_each_mode_ranks_and_only_beside_its_like(imported):
    assert imported.rows(
        "SELECT details ->> 'campaign', rank, group_size, hardware FROM leaderboard "
        "WHERE source = 'kernelbench-local' ORDER BY ALL"
    ) == [
        ("bf16", 1, 1, "NVIDIA H100 PCIe"),
        ("compiled", 1, 2, "NVIDIA H100 PCIe"),
        ("cpu", 1, 1, "Some CPU"),
        ("later", 2, 2, "NVIDIA H100 PCIe"),
        ("new torch", 1, 1, "NVIDIA H100 PCIe"),
    ]
    imported("verify")


def test_failures_keep_their_reasons(imported):
    assert imported.rows(
        "SELECT status, (details ->> 'reason')[:10] FROM runs WHERE latency_ns IS NULL ORDER BY ALL"
    ) == [
        ("compile_error", "it does no"),
        ("incorrect_numerical", "its result"),
        ("resource_exceeded", "OutOfMemor"),
        ("runtime_error", "ValueError"),
        ("timeout", "stopped at"),
    ]
    assert imported.rows("SELECT kind, detail FROM notices ORDER BY ALL") == [
        ("ineligible", "ada could not run on lab: it is built for sm89, and this GPU is sm90"),
        ("warning", "Campaign compiled is unfinished. Resume it, and import it again."),
    ]


def test_a_bad_result_rejects_only_itself(imported):
    assert imported.rows("SELECT locator.split(' ')[-1], reason FROM rejects ORDER BY ALL") == [
        ("results[4]", "it is measured, but samples_ns is empty"),
        ("results[5]", "samples_ns.0 (-1) should be greater than 0"),
        ("results[6]", "first/torch-eager/level1/1 is given twice; keep one"),
    ]


def test_a_kernel_has_its_median_process_and_says_if_nothing_checked_it(imported):
    assert imported.rows(
        "SELECT implementation, rank, latency_ns, high_ns, code FROM leaderboard "
        "LEFT JOIN findings USING (run_digest, source) WHERE source = 'pyc-local' ORDER BY rank"
    ) == [("checked", 1, 200_000, 300_000, None), ("unchecked", 2, 400_000, 420_000, "correctness_unchecked")]


def test_the_sandbox_tf32_and_a_check_that_misses_nan_are_told_apart(house, tmp_path):
    method = rerun("kernelbench")["campaign"]["method"]
    on = method | {"tf32_variables": {"TORCH_ALLOW_TF32_CUBLAS_OVERRIDE": "1"}}
    off = method | {"tf32_variables": {"NVIDIA_TF32_OVERRIDE": "0"}}
    result = timed(1, 2.0, **audited())
    files = [
        rerun("kernelbench", result, id="earlier release"),
        rerun("kernelbench", result, id="off", sandbox=False, method=off),
        rerun("kernelbench", result, id="on", sandbox=True, method=on, precision="tf32"),
        rerun("pyc", kernel("blind", 0.2, check={"shape": "512x512x512", "max_abs_diff": 0})),
    ]
    house.load(*(write(tmp_path / f"{n}.json", file) for n, file in enumerate(files)))
    assert house.rows("SELECT campaign, sandbox, precision FROM kernelbench_audit ORDER BY 1") == [
        ("earlier release", False, "fp32"),
        ("off", False, "fp32"),
        ("on", True, "tf32"),
    ]
    assert house.column("SELECT runs FROM groups") == [1] * 4
    assert house.rows(
        "SELECT code, details ->> 'checked_at' FROM runs JOIN findings USING (run_digest, source) "
        "WHERE source = 'pyc-local'"
    ) == [("correctness_unchecked", None)]


def test_a_resumed_campaign_replaces_its_unfinished_file(house, tmp_path):
    unfinished = write(tmp_path / "a.json", rerun("kernelbench", timed(1, 2.0), complete=False))
    finished = write(tmp_path / "b.json", rerun("kernelbench", timed(1, 2.0), timed(2, 3.0)))
    house.load(unfinished, finished, host="renamed")
    assert house.rows("SELECT runs, facets ->> 'host' FROM groups") == [(1, "renamed")] * 2


@pytest.mark.parametrize("workload", ["kernelbench", "pyc"])
def test_a_later_version_is_refused_with_the_remedy(workload, house, tmp_path):
    later = write(tmp_path / "later.json", rerun(workload) | {"format_version": 2})
    assert "Upgrade kernelhouse" in " ".join(house("import", later, status=2).err.split())
    assert not house.home.database.exists()


def test_the_bundled_files_name_no_machine_and_hold_no_code():
    paths = sorted(BUNDLED.glob("*.json"))
    assert len(paths) == 3
    for path in paths:
        campaign = json.loads(text := path.read_text())["campaign"]
        assert (campaign["host"], campaign["complete"]) == ("kernelhouse-h100", True)
        assert not re.search(r'[" ]/\w|\bdef |\bimport |#include', text)
