"""The gate's verdicts on awkward pairs of files, and its error rates."""

import pytest
from driver import ROOT
from gate_simulation import SHAPES, false_alarms, heavy_tails, misses, normal, ticks, warm_up

from kernelhouse.pipeline.regression import gate
from kernelhouse.sources.timings.timing import Case, Machine, Timing

ODD = ROOT / "tests" / "sources" / "timings" / "odd"
TRITON_MS = "--as triton --unit ms"


def check(house, folder, options, status):
    new, old = (
        min(path for path in (ODD / folder).rglob("*.*") if side in (path.stem, path.parent.name))
        for side in ("new", "old")
    )
    return house("check", new, "--against", old, *options.split(), "--format", "json", status=status).json


@pytest.mark.parametrize(
    ("folder", "options", "status", "verdict", "changes", "words"),
    [
        ("now-crashes", "", 4, "failed", [None], ""),
        ("now-fails", "", 4, "failed", [None] * 3, "OOM"),
        ("nvbench-crash", "", 4, "failed", [None], ""),
        ("now-missing", "", 4, "missing", [None] * 3, "--allow-missing"),
        ("now-missing", "--allow-missing", 0, "missing", [None] * 3, ""),
        ("nvbench-throttled", "", 3, "incomparable", [None], "throttled"),
        ("wide-samples", "", 4, "regressed", [0.2], ""),
        ("noisier", "", 4, "regressed", [0.3], ""),
        ("timer-ticks", "", 4, "regressed", [4], ""),
        ("rate-halved", "--tolerance 90%", 4, "regressed", [1], ""),
        ("equal-names", "", 4, "regressed", [0.5], ""),
        ("iterations-argument", "", 4, "regressed", [0.5] * 3, ""),
        ("iterations-column", "", 4, "regressed", [9], ""),
        ("fractional-x", f"{TRITON_MS} --axis-column N --axis-column p", 4, "regressed", [3.175], ""),
        ("text-x", "--as triton", 4, "regressed", [0.488], ""),
        ("one-decimal", TRITON_MS, 3, "inconclusive", [1, None], "Print more digits"),
        ("library-upgrade", "", 3, "incomparable", [None], "threads"),
        ("other-hardware", "", 3, "incomparable", [None], "CPU build"),
        ("skips", "", 0, "skipped", [None] * 2, ""),
        ("long-name", "", 4, "regressed", [1, 1], ""),
        ("repeated-state", "", 4, "regressed", [1, 1], ""),
        ("device-number", "", 4, "regressed", [1], ""),
        ("visible-cards", "", 4, "regressed", [1], ""),
        ("nvbench-csv", "", 4, "regressed", [1, 1], "PCIe"),
        ("nsight-systems", "", 4, "regressed", [1, 1], ""),
        ("cutlass", "", 0, "improved", [-0.5], ""),
        ("hand-made", "", 4, "regressed", [1, 1], ""),
    ],
)
def test_awkward_pairs(house, folder, options, status, verdict, changes, words):
    result = check(house, folder, options, status)
    found = [line["change"] for line in result["benchmarks"] if line["verdict"] == verdict]
    assert found == pytest.approx(changes, abs=0.005)
    assert all(word in str(result) for word in words.split())


def test_a_fractional_x_does_not_pass_without_its_columns(house):
    folder = ODD / "fractional-x"
    files = (folder / "new/sweep.csv", "--against", folder / "old/sweep.csv")
    assert house("check", *files, *TRITON_MS.split(), status=None).status in (2, 3, 4)


def timing(*samples, name="a", protocol="table", gpu=None, **facts):
    return Timing(Case(name, (), protocol), Machine(gpu), "", list(samples), **facts)


@pytest.mark.parametrize(
    ("old", "new", "verdict", "fails"),
    [
        (timing(1), timing(skipped=True, failure="too large"), "missing", True),
        (timing(failure="OOM"), timing(failure="OOM"), "failed", False),
        (timing(1, 1), timing(1, failure="it crashed"), "failed", True),
        (timing(skipped=True), timing(1), "new", False),
        (timing(unmeasured=True, failure="throttled"), timing(1), "incomparable", False),
        (timing(1), timing(1, protocol="other"), "incomparable", False),
        (timing(1, gpu="Q1"), timing(failure="OOM", gpu="Q2"), "failed", True),
        (timing(rounded_to_zero=True, rounding=0.1), timing(0.3, rounding=0.1), "regressed", True),
        (timing(rounded_to_zero=True, rounding=0.1), timing(0.1, rounding=0.1), "inconclusive", False),
        (timing(0.1, rounding=0.1), timing(0.3, rounding=0.1), "regressed", True),
        (timing(100, rounding=1), timing(106, rounding=1), "regressed", True),
        (timing(10, 10, 10), timing(12, 12, 12), "regressed", True),
        (timing(1, 9, 30, 2, 70), timing(9, 1, 2, 70, 30), "inconclusive", False),
        # The medians are a tick apart, and the times 0.4%.
        (timing(*[10] * 510, *[11] * 490), timing(*[10] * 490, *[11] * 510), "unchanged", False),
    ],
)
def test_one_benchmark(old, new, verdict, fails):
    [line] = gate.compare([old], [new], 0.05)
    assert (line.verdict, line.fails) == (verdict, fails)


def test_a_gpu_that_is_gone_is_missing_and_a_regression_comes_first():
    old = [timing(1, gpu="Q1"), timing(1, gpu="Q2"), timing(1, name="b", gpu="Q1", conditions={"CPU": "x"})]
    new = [timing(1, name="b", gpu="Q1", conditions={"CPU": "y"}), timing(2, gpu="Q1")]
    assert [line.verdict for line in gate.compare(old, new, 0.05)] == ["regressed", "missing", "incomparable"]


@pytest.mark.parametrize("shape", [normal, warm_up])
def test_unchanged_code_rarely_fails_and_a_tenth_slower_is_caught(shape):
    assert sum(false_alarms(shape, 10)) <= 0.01
    assert sum(misses(shape, 10, 1.1)) < 0.02


@pytest.mark.parametrize("shape", SHAPES)
def test_no_doubling_passes(shape):
    for noise in (0.02, 0.1, 0.3):
        assert misses(shape, 10, 2, noise, runs=4)[0] == pytest.approx(0)


@pytest.mark.parametrize("shape", [normal, ticks, heavy_tails])
def test_more_samples_settle_what_few_cannot(shape):
    unsettled = [sum(misses(shape, count, 1.2, 0.2, runs=1, benchmarks=4)) for count in (10, 70_000)]
    assert unsettled[0] > 0.5 and unsettled[1] == 0
