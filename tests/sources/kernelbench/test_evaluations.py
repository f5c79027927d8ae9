"""Reading evaluation files, however other tools spell their ids, statuses and nesting."""

import json
from collections import defaultdict

import pytest
from made_up import json_lines, sample

from kernelhouse.sources.base.reading import Document
from kernelhouse.sources.kernelbench import evaluations, user_files
from kernelhouse.warehouse.model.sink import Sink

R = {name: value for name, value in sample(1.0).items() if name != "sample_id"}


class Tables(defaultdict):
    def add(self, table, *row):
        self[table].append(row)


def read(content, tmp_path, level=None):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    assert user_files.is_evaluation(Document(tmp_path / "eval_results.json", content))
    tables = Tables(list)
    return evaluations.samples(evaluations.parse(content), level, "file", Sink(tables)), tables


def both(make):
    return [make(0), make(1)]


@pytest.mark.parametrize(
    ("content", "level"),
    [
        ({"7": [R, R]}, 2),
        ({"7": both(lambda n: R | {"sample_id": 1 - n})}, 2),
        ({"7": both(lambda n: R | {"sample_id": f"sample_{n}"})}, 2),
        ({"7": {"0": R, "1": R}}, 2),
        ({"2": {"7": {"0": R, "1": R}}}, None),
        ({"2": {"7": [R, R]}}, None),
        ({"2": {"7": {"sample_0": R, "sample_1": R}}}, None),
        ({"level2": {"7": {"0": R, "1": R}}}, 1),
        ({"Level 2": {"problem_7": {"0": R, "1": R}}}, None),
        ({"level_2": {"7_Conv2d.py": [R, R]}}, None),
        ({"level_2_problem_7": [R, R]}, None),
        ({"level_2_problem_7_sample_0": R, "level_2_problem_7_sample_1": R}, None),
        ({"L2/P7": [R, R]}, None),
        ({"results": {"7": [R, R]}, "summary": {"compiled": 2, "correct": 2}, "model": "m"}, 2),
        ({"level": 2, "results": [{"problem_id": 7, "samples": [R, R]}]}, None),
        (both(lambda n: R | {"level": 2, "problem_id": "7", "sample_idx": n}), None),
        (both(lambda n: {"problem_id": 7, "sample_id": n, "eval_result": R}), 2),
        (both(lambda n: R | {"task_id": "level_2_problem_7", "solution_id": f"x_sample_{n}"}), None),
        (both(lambda n: R | {"task_id": "level_2_problem_7", "solution_id": f"x_solution_{n}"}), None),
        (
            both(lambda n: R | {"task_id": "level2-problem7", "solution_id": f"attempt-{n}", "sample_id": 0}),
            1,
        ),
        (both(lambda n: R | {"task_id": "level2/7_Conv", "solution_id": f"level_2_problem_7_{n}"}), None),
        (both(lambda n: R | {"task_id": "level_2_problem_7", "solution_id": "ab"[n]}), None),
        ({"7": both(lambda _: {"compiled": True, "correct": True, "runtime_ms": 1.0})}, 2),
        (json_lines(both(lambda n: R | {"problem_id": 7, "sample_id": n})), 2),
    ],
    ids=lambda value: str(value).replace(str(R)[1:-1], "R")[:70],
)
def test_every_layout_gives_the_same_samples(content, level, tmp_path):
    samples, tables = read(content, tmp_path, level)
    found = sorted((s.level, s.number, s.sample_id, s.status, s.timing.mean) for s in samples)
    assert found == [(2, 7, 0, "passed", 1.0), (2, 7, 1, "passed", 1.0)] and not tables["rejects"]


def test_two_numbers_are_level_and_problem_only_if_they_can_be(tmp_path):
    def ids(content):
        return [(s.level, s.number, s.sample_id) for s in read(content, tmp_path, level=1)[0]]

    assert ids({"2": {"7": sample(1.0), "9": sample(1.0)}}) == [(2, 7, 0), (2, 9, 0)]
    assert ids({"2": {"1": sample(1.0, 1), "2": sample(1.0, 2)}}) == [(1, 2, 1), (1, 2, 2)]
    assert ids({"2": {"1": R}, "9": {"1": R}}) == [(1, 2, 1), (1, 9, 1)]


@pytest.mark.parametrize(
    ("compiled", "metadata", "status"),
    [
        (False, {"error": "Evaluation timed out"}, "timeout"),
        (False, {"other_error": "timeout"}, "timeout"),
        (True, {"other_error_name": "builtins.TimeoutError"}, "timeout"),
        (True, {"timed_out": True}, "timeout"),
        (False, "Time limit exceeded", "timeout"),
        (False, {"compilation_error": "nvcc timed out"}, "timeout"),
        (False, {"compilation_error": "'timeout' was not declared", "timeout": 300}, "compile_error"),
        (False, {"timeout": "300", "timed_out": False}, "compile_error"),
        (False, {"other_error": "error: CUDA out of memory"}, "resource_exceeded"),
        (False, {"gpu_error": "AcceleratorError"}, "runtime_error"),
        (False, {"cuda_error": "CUDA Error: misaligned address"}, "runtime_error"),
        (True, {"status": "RUNTIME_ERROR"}, "runtime_error"),
        (True, {"runtime_error": "x", "runtime_error_traceback": "run(timeout=3)"}, "runtime_error"),
        (True, {"correctness_issue": "Output shape mismatch"}, "incorrect_shape"),
        (True, {"correctness_issue": "Output mismatch", "excessive_speedup": True}, "incorrect_numerical"),
    ],
)
def test_a_failure_has_the_status_that_its_record_gives(compiled, metadata, status, tmp_path):
    [found], _ = read(
        {"1": sample(None, compiled=compiled) | {"metadata": metadata, "runtime": "n/a"}}, tmp_path, 1
    )
    assert (found.status, found.findings) == (status, [])


def test_bad_times_and_repeats_are_rejects_with_their_place_and_no_advice_to_delete(tmp_path):
    records = {"1": [sample(1.0)], "2": [sample(1.0), sample(2.0)], "9": [sample(1.0)]}
    bad_times = (0, -3, float("nan"), float("inf"))
    records |= {str(n): [sample(1.0) | {"runtime": bad}] for n, bad in enumerate(bad_times, 3)}
    samples, tables = read((json.dumps(records)[:-1] + ', "9": []}').encode(), tmp_path, 1)
    assert [s.number for s in samples] == [1, 2]
    places = ["file problem 2, record 1", *(f"file problem {n}, record 0" for n in (3, 4, 5, 6, 9))]
    assert sorted(place for place, _ in tables["rejects"]) == places
    assert "give each its own sample_id" in str(tables["rejects"]) and "keep one" not in str(
        tables["rejects"]
    )


def test_json_lines_that_were_cut_off_lose_only_the_last(tmp_path):
    samples, tables = read(json_lines([R | {"problem_id": n} for n in (1, 2, 3)])[:-20], tmp_path, 1)
    assert len(samples) == 2 and "cut off" in tables["rejects"][0][1]
