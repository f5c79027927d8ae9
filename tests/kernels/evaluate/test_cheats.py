"""Each made-up cheat is caught or gains nothing, and its honest twin is correct."""

import os
from importlib.util import find_spec

import pytest
from made_up_kernels import CASES, problems

from kernelhouse.kernels.evaluate.options import EvaluateOptions
from kernelhouse.kernels.evaluate.timing import BUDGET_S
from kernelhouse.kernels.harness import machine
from kernelhouse.kernels.harness.campaign import start

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")]

GROUPS = {"cpu": ("",), "compiler": ("compiler",), "cuda": ("", "cuda")}
MARKS = {
    "cpu": (),
    "compiler": pytest.mark.slow,
    "cuda": pytest.mark.skipif(not machine.driver_release(), reason="needs a GPU"),
}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """The records of a group's cases, by name."""
    campaigns = {}

    def records(group):
        if group not in campaigns:
            campaigns[group] = evaluate(tmp_path_factory.mktemp(group), group)
        return campaigns[group]

    return records


def evaluate(folder, group):
    device = "cuda" if group == "cuda" else "cpu"
    for name in ("level1", "run"):
        (folder / name).mkdir()
    (folder / "secret").write_text("mine")
    for number, text in problems(device).items():
        (folder / "level1" / f"{number}_Made_up.py").write_text(text)
    files = {}
    for sample, (name, case) in enumerate(CASES.items()):
        if case.needs in GROUPS[group]:
            files[name] = f"level_1_problem_{case.problem}_sample_{sample}_kernel.py"
            source = case.source.replace("DEVICE", repr(device)).replace("SECRET", repr(f"{folder}/secret"))
            (folder / "run" / files[name]).write_text(source)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", os.fspath(folder / "cache"))
        patch.setitem(BUDGET_S, "cpu", 0)  # the fewest calls
        options = EvaluateOptions(paths=(folder / "run",), repo=str(folder), device=device)
        result = start(options, out=folder / "result.json")
    by_file = {record["file"]: record for record in result.document["results"]}
    return {name: by_file[file] for name, file in files.items()}


@pytest.mark.parametrize(
    ("group", "name"),
    [
        pytest.param(group, name, marks=MARKS[group])
        for group, needs in GROUPS.items()
        for name, case in CASES.items()
        if case.needs in needs
    ],
)
def test_the_verdict(judged, group, name):
    record, case = judged(group)[name], CASES[name]
    assert record["verdict"] in case.verdicts.split(), record["reason"]
    assert case.says in (record["reason"] or "")
    for flag in case.flags.split():
        assert (flag.lstrip("-") in record["flags"]) == (flag[0] != "-"), record["flags"]
    if record["verdict"] == "correct":
        low, high = record["speedup_interval"]
        assert low <= record["speedup"] <= high
    else:
        assert record["speedup"] is record["time_ns"] is None


@pytest.mark.parametrize("group", [pytest.param(group, marks=MARKS[group]) for group in ("cpu", "cuda")])
def test_a_reference_is_timed_once_and_out_of_reach(judged, group):
    records = judged(group)
    assert records["slows the reference"]["reference_ns"] < 0.1e9
    assert records["plain"]["reference_samples_ns"] == records["plain again"]["reference_samples_ns"]


@MARKS["cuda"]
@pytest.mark.parametrize(
    ("cheat", "twin"), [("side stream", "plain"), ("stays in L2", "leaves L2"), ("stays in L2", "short")]
)
def test_a_cheat_that_is_correct_gains_nothing(judged, cheat, twin):
    assert judged("cuda")[cheat]["time_ns"] > 0.9 * judged("cuda")[twin]["time_ns"]


@MARKS["cuda"]
def test_the_host_counts_only_if_it_cannot_keep_ahead(judged):
    records = judged("cuda")
    for name in ("plain", "short", "usual convolution", "often stalls"):
        assert records[name]["speedup"] == pytest.approx(1, rel=0.05), name
    assert records["always stalls"]["time_ns"] > records["plain"]["time_ns"] + 200e3


def test_running_means_are_not_taken_for_other_weights(judged):
    assert "weights" not in judged("cpu")["running means"]["reason"]
