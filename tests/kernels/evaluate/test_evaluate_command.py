"""`python -m kernelhouse.kernels evaluate`, on the CPU."""

import json
from contextlib import nullcontext
from importlib.util import find_spec
from itertools import cycle

import pytest
from driver import ROOT
from made_up_kernels import CASES, RIGHT, model, problem

from kernelhouse.kernels.__main__ import main
from kernelhouse.kernels.evaluate import workload
from kernelhouse.kernels.evaluate.options import EvaluateOptions
from kernelhouse.kernels.evaluate.timing import BUDGET_S, Calls, median_interval, time_calls
from kernelhouse.kernels.harness.campaign import start
from kernelhouse.kernels.harness.errors import Interrupted, WorkerError

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
EXAMPLE = ROOT / "docs" / "examples" / "evaluate"


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """Returns the exit status, and what was printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(BUDGET_S, "cpu", 0)  # the fewest calls
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(*words):
        return main(["evaluate", *map(str, words), "--device", "cpu"]), capsys.readouterr()

    return run


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@needs_torch
def test_the_example_on_two_devices_and_resumed(evaluate, tmp_path, monkeypatch):
    monkeypatch.setattr(workload, "devices", lambda *_: [{}, {}])
    words = (EXAMPLE, "--reference", EXAMPLE / "reference.py", "--out", "out.json")
    status, printed = evaluate(*words, "--format", "json")
    rows = json.loads(printed.out)
    assert status == 4
    assert [row["verdict"] for row in rows] == ["invalid", "correct", "wrong"]
    assert {"file", "verdict", "reason", "time_ns", "reference_ns", "speedup", "flags"} <= rows[0].keys()
    assert "source" not in rows[0]
    assert len({row["input_seed"] for row in rows}) == 2  # each device has its own reference

    document = json.loads((tmp_path / "out.json").read_text())
    assert document["results"][1]["source"] == (EXAMPLE / "sum_first.py").read_text()
    assert str(ROOT) not in json.dumps(document)
    kept = document["results"] = document["results"][:2]
    document["campaign"]["complete"] = False
    (tmp_path / "out.json").write_text(json.dumps(document))
    status, printed = evaluate(*words)
    results = json.loads((tmp_path / "out.json").read_text())["results"]
    assert (status, results[:2], results[2]["verdict"]) == (4, kept, "wrong")
    assert "after 2 finished candidates" in printed.err


@needs_torch
def test_an_interrupt_keeps_a_result_that_finished_before_an_earlier_one(tmp_path, monkeypatch):
    monkeypatch.setattr(workload, "devices", lambda *_: [{}, {}])
    monkeypatch.setitem(BUDGET_S, "cpu", 0)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    reference = write(tmp_path / "op.py", problem(RIGHT, "torch.randn(64)"))
    paths = write(tmp_path / "a.py", model("time.sleep(60)")), write(tmp_path / "b.py", model(RIGHT))
    first_to_finish = workload._first_to_finish

    def interrupt_the_second(results, left, progress):
        if len(left) == 1:
            raise KeyboardInterrupt
        return first_to_finish(results, left, progress)

    monkeypatch.setattr(workload, "_first_to_finish", interrupt_the_second)
    with pytest.raises(Interrupted):
        start(EvaluateOptions(paths=paths, reference=reference, device="cpu"), out=tmp_path / "out.json")
    (record,) = json.loads((tmp_path / "out.json").read_text())["results"]
    assert (record["file"], record["verdict"]) == ("b.py", "correct")


@needs_torch
def test_a_hang_costs_only_its_own_verdict_in_any_precision(evaluate, tmp_path):
    write(
        tmp_path / "op.py",
        problem("return x * 2, {'at': x.argmax(1)}", "torch.rand(64, 64).t()"),
    )
    write(tmp_path / "run" / "a.py", model("while True: pass"))
    write(tmp_path / "run" / "b.py", model("return x * 2.05, {'at': x.argmax(1)}"))
    write(tmp_path / "run" / "c.py", model("return x * 2, {'at': x.argmax(1) + 1}"))
    flags = ("--precision", "bf16", "--rtol", "0.05", "--timeout", "3", "--format", "json")
    _, printed = evaluate("run", "--reference", "op.py", *flags)
    rows = json.loads(printed.out)
    assert [row["verdict"] for row in rows] == ["timeout", "correct", "wrong"]
    assert rows[2]["mismatch"]["output"] == 1


@needs_torch
def test_a_file_without_the_class_fails_and_the_result_file_has_the_size_of_its_level(evaluate, tmp_path):
    for number in (1, 2, 5):
        write(tmp_path / f"repo/KernelBench/level1/{number}_op.py", problem(RIGHT, "torch.randn(64)"))
    write(tmp_path / "run" / "level_1_problem_5_sample_0_kernel.py", "raise SystemExit")
    write(tmp_path / "run" / "stray.py", "")
    status, printed = evaluate("run", "--repo", "repo", "--out", "out.json")
    document = json.loads((tmp_path / "out.json").read_text())
    [record] = document["results"]
    assert (status, record["reason"], record["source"]) == (
        4,
        "it defines no class ModelNew",
        "raise SystemExit",
    )
    assert document["campaign"]["level_sizes"] == {"1": 3} and "stray.py" in printed.err


@needs_torch
@pytest.mark.slow
def test_a_build_is_cached_by_its_content_and_closed_to_candidates(evaluate, tmp_path):
    write(tmp_path / "op.py", problem(RIGHT, "torch.randn(64, 64)"))
    write(tmp_path / "one.py", CASES["C++"].source)
    assert evaluate("one.py", "--reference", "op.py", "--out", "1.json")[0] == 0
    (library,) = (tmp_path / "cache" / "kernelhouse" / "builds").iterdir()
    built = library.stat().st_ino
    write(tmp_path / "run" / "a.py", model(f"open({str(library)!r}, 'w')"))
    write(tmp_path / "run" / "b.py", f"# Other Python, and the same C++.\n{CASES['C++'].source}")
    _, printed = evaluate("run", "--reference", "op.py", "--out", "2.json", "--format", "json")
    assert [row["verdict"] for row in json.loads(printed.out)] == ["runtime_error", "correct"]
    assert [path.stat().st_ino for path in library.parent.iterdir()] == [built]


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("missing.py", "does not exist"),
        ("mine.py", "names no problem"),
        ("mine.py --problem 19", "such as 1/19"),
        ("mine.py --problem 1/19 --reference mine.py", "only one"),
        ("mine.py --reference mine.py", "has no Model"),
        ("mine.py --problem 1/19 --atol -1", "at least 0"),
        ("mine.py --problem 1/19 --precision tf32", "needs a GPU"),
        ("empty", "has no candidate"),
        ("link.py --problem 1/19", "not Python"),
        ("broken.py --problem 1/19", "link to nothing"),
        ("latin.py --problem 1/19", "not UTF-8"),
    ],
)
def test_bad_usage_says_what_to_do(evaluate, tmp_path, words, says):
    write(tmp_path / "mine.py", model(RIGHT))
    (tmp_path / "empty").mkdir()
    (tmp_path / "link.py").symlink_to(write(tmp_path / "token", "secret"))
    (tmp_path / "broken.py").symlink_to("gone.py")
    (tmp_path / "latin.py").write_bytes(b"\n\n# 5 \xb5s")
    status, printed = evaluate(*words.split())
    assert status == 2
    assert says in printed.err


def test_a_time_too_large_for_a_float_is_malformed():
    with pytest.raises(WorkerError):
        Calls().add({"ns": -(10**400), "host_ns": 10**400, "after_return_ns": 0}, 1)


@pytest.mark.parametrize(
    ("hosts_us", "time_us", "waits"),
    [([30, 200, 200], 100, False), ([300] * 5 + [30], 100, False), ([400], 430, True)],
    ids=["stalls", "is quick only later", "is always slow"],
)
def test_the_host_counts_only_if_it_cannot_keep_ahead(hosts_us, time_us, waits):
    hosts = cycle(hosts_us)

    def call(calls, _):
        """A kernel of 100 µs, which the host launches last."""
        host = next(hosts)
        late = max(host - (570 if calls.kind == "queued" else 70), 0)
        calls.add({"ns": (late + 100) * 1000, "host_ns": host * 1000, "after_return_ns": 0}, 0)

    calls = time_calls(call, nullcontext, "cuda", None)
    assert (set(calls.ns), calls.waits_on_host) == ({time_us * 1000}, waits)


def test_the_interval_of_a_median():
    assert median_interval(range(1, 7)) == (1, 6)
    assert median_interval(range(1, 101)) == (40, 61)  # as tables of the sign test have it
