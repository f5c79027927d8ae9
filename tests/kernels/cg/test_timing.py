"""The gate and the rounds, with candidates that go wrong in each way that they are meant to catch."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import pytest

from kernelhouse.kernels.cg import numpy_loop
from kernelhouse.kernels.cg.candidates import ENTRIES, CandidateSpec
from kernelhouse.kernels.cg.cases import CASES
from kernelhouse.kernels.cg.method import Options, Outcome, Solver, Task
from kernelhouse.kernels.cg.plan import Sampling
from kernelhouse.kernels.cg.problems import build
from kernelhouse.kernels.cg.timing import time_candidates

ARTIFACT = Path(__file__).parents[4] / "shared/data/cg/cgbench-artifact.json"
PROBLEM = build(CASES["poisson-32"])
TASK = Task(PROBLEM.matrix, PROBLEM.b)
SAMPLING = Sampling(warmups=1, rounds=2, repetitions=1)
CPU = ENTRIES["cpu"]


@dataclass(frozen=True)
class Given(CandidateSpec):
    """An entry for a candidate that a test defines."""

    function: str = ""
    candidate: Callable[[Task], Solver] = numpy_loop.loop

    def set_up(self, task: Task) -> Solver:
        return self.candidate(task)


def tampering(change: Callable[[Outcome], Outcome], from_check: int = 0) -> CandidateSpec:
    def candidate(task: Task) -> Solver:
        honest, checks = numpy_loop.loop(task), count()
        return replace(
            honest,
            outcome=lambda: change(honest.outcome()) if next(checks) >= from_check else honest.outcome(),
        )

    return Given(candidate=candidate)


def results(case: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {result["name"]: result for result in case["results"]}


def test_samples_are_fenced_interleaved_and_follow_warm_ups() -> None:
    calls: list[str] = []

    def recording(letter: str) -> CandidateSpec:
        def candidate(task: Task) -> Solver:
            honest = numpy_loop.loop(task)
            honest.solve()
            return replace(honest, solve=lambda: calls.append(letter), fence=lambda: calls.append("|"))

        return Given(candidate=candidate)

    case = time_candidates(TASK, {"a": recording("a"), "b": recording("b")}, Sampling(1, 1, repetitions=2))
    gate, warm_up, rounds = "a|b|", "|bb||aa|", "|aa||bb||bb||aa|"
    assert "".join(calls) == gate + warm_up + rounds
    assert case["round_orders"] == [["a", "b"], ["b", "a"]]
    assert [len(result["round_elapsed_ns"]) for result in case["results"]] == [2, 2]


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        (tampering(lambda o: replace(o, x=o.x * (1 + 1e-7))), "claims to have converged"),
        (tampering(lambda o: replace(o, x=o.x * float("nan"))), "claims to have converged"),
        (tampering(lambda o: replace(o, status="max_iterations")), "did not converge"),
        (tampering(lambda o: replace(o, x=o.x * 2), from_check=1), "after the timing, claims"),
        (tampering(lambda o: replace(o, matvecs=1), from_check=1), "counts changed"),
    ],
)
def test_a_wrong_answer_is_stored_as_invalid_without_times(entry: CandidateSpec, reason: str) -> None:
    case = time_candidates(TASK, {"honest": Given(), "wrong": entry}, SAMPLING)
    honest, wrong = case["results"]
    assert (honest["status"], len(honest["round_elapsed_ns"])) == ("measured", 2)
    assert (wrong["status"], wrong["round_elapsed_ns"]) == ("invalid", [])
    assert reason in wrong["reason"]
    json.dumps(case, allow_nan=False)


@pytest.mark.parametrize("failing_solve", [0, 2])
def test_a_candidate_that_raises_does_not_stop_the_others(failing_solve: int) -> None:
    def candidate(task: Task) -> Solver:
        honest, solves = numpy_loop.loop(task), count()
        return replace(honest, solve=lambda: 1 / (next(solves) - failing_solve) and honest.solve())

    broken, honest = time_candidates(TASK, {"b": Given(candidate=candidate), "h": Given()}, SAMPLING)[
        "results"
    ]
    assert (broken["status"], broken["solver_status"], broken["round_elapsed_ns"]) == ("invalid", "error", [])
    assert broken["reason"].startswith("ZeroDivisionError")
    assert honest["status"] == "measured"


def test_an_ineligible_candidate_takes_no_place_in_the_rounds() -> None:
    task = replace(TASK, options=Options(algorithm="explicit"))
    case = time_candidates(task, {name: CPU[name] for name in ("scipy-cg", "native-pcg", "native")}, SAMPLING)
    assert [result["status"] for result in case["results"]] == ["ineligible", "ineligible", "measured"]
    assert case["round_orders"] == [["native"], ["native"]]


def test_each_result_says_what_its_candidate_used() -> None:
    entries = {name: CPU[name] for name in ("native", "native-1t", "native-pcg")}
    case = time_candidates(replace(TASK, threads=2), entries, SAMPLING)
    used = [(result["preconditioner"], result["threads"]) for result in case["results"]]
    assert used == [("none", 2), ("none", 1), ("jacobi", 2)]


def test_fixed_work_is_gated_on_the_reference_residual() -> None:
    entries = {
        "native": CPU["native"],
        "scipy-cg": CPU["scipy-cg"],
        "short": tampering(lambda o: replace(o, iterations=59)),
        "astray": tampering(lambda o: replace(o, x=o.x * 1.001)),
    }
    found = results(time_candidates(replace(TASK, options=Options(maxiter=60)), entries, SAMPLING, True))
    assert (found["native"]["status"], found["native"]["solver_status"]) == ("measured", "max_iterations")
    assert found["native"]["true_residual_norm"] == pytest.approx(found["native"]["reference_residual_norm"])
    assert found["scipy-cg"]["status"] == "ineligible"
    assert "59 updates of the 60" in found["short"]["reason"]
    assert "the reference loop ends at" in found["astray"]["reason"]


@pytest.mark.skipif(not ARTIFACT.exists(), reason="the published artifact is not beside this checkout")
def test_a_published_artifact_is_reproduced() -> None:
    published = json.loads(ARTIFACT.read_text())
    case = published["cases"][0]
    problem = build(CASES[case["case"]["name"]], published["spec"]["seed"])
    entries = {result["name"]: CPU["native"] for result in case["results"]}
    ours = time_candidates(Task(problem.matrix, problem.b), entries, Sampling(**case["sampling"]))
    assert problem.case.record() == case["case"]
    assert ours["round_orders"] == case["round_orders"]
    for result, theirs in zip(ours["results"], case["results"], strict=True):
        assert result.keys() >= theirs.keys()
        assert (result["iterations"], result["matvecs"]) == (theirs["iterations"], theirs["matvecs"])
        assert result["residual_threshold"] == pytest.approx(theirs["residual_threshold"])
