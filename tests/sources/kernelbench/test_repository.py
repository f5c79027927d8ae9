import ast
from datetime import datetime

import pytest
from driver import House
from made_up import Repository, baseline, problem, timing

from kernelhouse.sources.kernelbench.input_shapes import UnknownError, read_inputs
from kernelhouse.sources.kernelbench.problems import read_code

EAGER = "results/timing/box/baseline_time_torch.json"
COMPILED = "results/timing/box/baseline_time_torch_compile_inductor_default.json"
FILES = {f"KernelBench/level1/{n}_Problem.py": problem(1024) for n in (1, 2, 3)} | {
    EAGER: baseline(14.1, 2.0, None),
    COMPILED: baseline(6.13, 2.0, 1.0),
    "results/timing/old/baseline_time_torch.json": baseline(1),
}


@pytest.fixture
def repository(house, tmp_path):
    repository = Repository(tmp_path / "a repo's folder")
    repository.commit("2025-07-21", FILES)
    house.set(kernelbench_repo=repository.path)
    return repository


def level(number, *means, **changes):
    """A timing file of another level, which keeps a situation's problems apart from the others'."""
    return {f"level{number}": baseline(*means)["level1"] | changes}


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    """Level 1 is plain, level 2 has code that changed, level 3 odd rows, and level 4 hostile files."""
    root = tmp_path_factory.mktemp("repository")
    repository = Repository(root / "a repo's folder")
    trap = f"open({str(root / 'ran')!r}, 'w')\ndef get_inputs():\n    return [load()]\n".encode()
    odd = {"1_Problem.py": timing(14.1, "NVIDIA A10"), "2_Problem.py": timing(2.0, min=2.5)}
    files = {
        f"KernelBench/level{number}/{n}_Problem.py": problem(1024) for number in (2, 3) for n in (1, 2, 3)
    }
    files |= {
        "KernelBench/level4/1_Problem.py": trap,
        "KernelBench/level4/2_Problem.py": b"def (",
        EAGER.replace("box", "changed"): level(2, 14.1, 2.0),
        EAGER.replace("box", "odd"): level(3, 14.1, 2.0, 3.0, **odd),
        COMPILED.replace("box", "odd"): level(3, 6.13, 2.0, 1.0),
        EAGER.replace("box", "hostile"): level(4, 1, 2),
    }
    repository.commit("2025-07-21", FILES | files)
    changed = {
        "KernelBench/level2/1_Problem.py": problem(2048),
        "KernelBench/level2/2_Problem.py": problem(1024, "Reworded."),
    }
    repository.commit("2025-08-01", changed)
    repository.commit("2025-09-01", {COMPILED.replace("box", "changed"): level(2, 50.0, 1.9)})
    house = House(root / "home").set(kernelbench_repo=repository.path)
    house.fetch("kernelbench")
    return house


def test_modes_rank_within_a_problem_and_equal_code_is_still_two_problems(fetched):
    assert fetched.rows(
        "SELECT external_id, rank, latency_ns FROM leaderboard WHERE benchmark ^@ 'level1/1_' ORDER BY rank"
    ) == [
        ("box/torch-compile-inductor/level1/1_Problem.py", 1, 6_130_000),
        ("box/torch/level1/1_Problem.py", 2, 14_100_000),
    ]
    assert fetched.one(
        "SELECT count(*), count(DISTINCT group_key), min(observed_at) FROM runs WHERE benchmark ^@ 'level1/'"
    ) == (6, 4, datetime(2025, 7, 21, 10))
    untimed = "SELECT status, hardware FROM runs WHERE latency_ns IS NULL"
    assert fetched.one(untimed) == ("incomplete_evidence", None)
    shapes = "SELECT DISTINCT shapes FROM problems WHERE benchmark ^@ 'level1/'"
    assert fetched.one(shapes) == {"a": [1024, 1024], "b": [1024, 1024]}


def test_a_timing_belongs_to_the_code_that_it_timed(fetched):
    assert fetched.column(
        "SELECT external_id FROM findings JOIN runs USING (run_digest) WHERE code = 'stale_problem'"
    ) == ["changed/torch/level2/1_Problem.py"]
    sizes = (
        "SELECT axes ->> 'n', group_size FROM leaderboard l JOIN problems USING (problem_key) "
        "WHERE l.benchmark ^@ $start ORDER BY ALL"
    )
    assert fetched.rows(sizes, start="level2/1_") == [("1024", 1), ("2048", 1)]
    assert fetched.rows(sizes, start="level2/2_") == [("1024", 2), ("1024", 2)]


def test_the_gpu_comes_from_each_row_and_odd_statistics_are_findings(fetched):
    assert fetched.rows(
        "SELECT code, hardware, group_size FROM findings JOIN leaderboard USING (run_digest) "
        "WHERE code <> 'stale_problem' ORDER BY ALL"
    ) == [
        ("inconsistent_statistics", "NVIDIA H100 PCIe", 2),
        ("mixed_hardware", "NVIDIA A10", 1),
    ]


def test_a_problem_file_is_never_run_and_an_unreadable_one_still_loads(fetched):
    assert not (fetched.home.root.parent / "ran").exists()
    assert (
        fetched.one("SELECT count(*) FROM runs JOIN problems USING (problem_key) WHERE shapes IS NULL") == 2
    )


def test_any_revision_loads_and_each_modes_latest_timing_ranks(house, repository):
    repository.git("tag", "first")
    repository.commit("2025-09-01", {EAGER: baseline(15.0, 2.0, 3.0)})
    repository.commit("2025-10-01", {COMPILED: baseline(20.0, 2.0, 1.0)})
    house.fetch("kernelbench", publish=False)
    house.set(kernelbench_revision="first").fetch("kernelbench")
    assert house.one("SELECT count(*) FROM runs") == 12
    assert house.column(
        "SELECT latency_ns FROM leaderboard WHERE external_id = 'box/torch/level1/1_Problem.py'"
    ) == [15e6]
    # The slower timing of October hands the lead to September's.
    lines = [line.split()[:4] for line in house("records", "level1/1").out.splitlines()[2:4]]
    assert lines == [
        ["2025-07-21", "2025-10-01", "torch-compile-inductor", "6.13"],
        ["2025-10-01", "now", "torch-eager", "15"],
    ]


def test_a_readme_edit_makes_new_versions_of_the_same_runs(house, repository):
    house.fetch("kernelbench", publish=False)
    repository.commit("2026-03-05", {"results/timing/README.md": b"Edited."})
    house.fetch("kernelbench")
    assert house.one("SELECT count(*), count(DISTINCT run_key) FROM run_versions") == (12, 6)
    assert house.one("SELECT (SELECT count(*) FROM changes), (SELECT count(*) FROM findings)") == (0, 0)


@pytest.mark.parametrize("setting", ["kernelbench_repo", "kernelbench_revision"])
def test_a_setting_never_becomes_a_git_option(house, repository, tmp_path, setting):
    snapshot = house.set(**{setting: f"--upload-pack=touch {tmp_path / 'ran'}"}).fetch(
        "kernelbench", publish=False
    )
    assert "is not a git" in snapshot.errors[0] and not (tmp_path / "ran").exists()


def test_an_unknown_revision_and_a_shallow_clone_say_what_to_do(house, repository, tmp_path):
    assert (
        "has no revision 'nope'"
        in house.set(kernelbench_revision="nope").fetch("kernelbench", publish=False).errors[0]
    )
    repository.commit("2025-09-01", {"README.md": b"."})
    repository.git("clone", "--quiet", "--depth=1", repository.path.as_uri(), str(tmp_path / "shallow"))
    house.set(kernelbench_repo=tmp_path / "shallow", kernelbench_revision="HEAD")
    assert "--unshallow" in house.fetch("kernelbench", publish=False).errors[0]


def inputs_of(constants, returned):
    return read_inputs(ast.parse(f"{constants}\ndef get_inputs():\n    {returned}"))


@pytest.mark.parametrize(
    ("constants", "returned", "expected"),
    [
        ("b = 4; s = (2, 3)", "return [torch.rand(b, *s)]", {"input_1": ((4, 2, 3), "fp32")}),
        ("h = w = 2 ** 3", "X = torch.randn((h, w // 2)); return [3.14, X]", {"x": ((8, 4), "fp32")}),
        (
            "n = 5",
            "x = torch.rand(n); m = torch.randint(0, 2, x.shape).bool(); return [m]",
            {"m": ((5,), "bool")},
        ),
        ("n = 5", "return [torch.randint(0, 2, (n,)).float() * 2 - 1]", {"input_1": ((5,), "fp32")}),
        (
            "f = wrap(2); n = 3",
            "a = torch.rand(n, n); a = (a + a.T) / 2; return [a]",
            {"a": ((3, 3), "fp32")},
        ),
        (
            "",
            "s = torch.rand(()); return [(torch.rand(2, dtype=torch.half) * 3).softmax(0)]",
            {"input_1": ((2,), "fp16")},
        ),
    ],
)
def test_shapes_are_read_from_the_syntax_tree(constants, returned, expected):
    assert {
        name: (t.shape, t.dtype) for name, t in inputs_of(constants, returned).tensors.items()
    } == expected


@pytest.mark.parametrize(
    "constants",
    [
        "n = 9 ** 9 ** 9 ** 9",
        "n = 1 << 10 ** 12",
        "n = len((1,) * 10 ** 12)",
        "n = len('a' * 10 ** 12)",
        "n = 2" + "; n = n * n" * 100,
        "a = (1,)" + "; a = (a, a)" * 100 + "; n = len(a)",
        "n = 1\nwhile True: n += 1",
        "n = 1 // 0",
        "n = -1",
    ],
)
def test_arithmetic_past_the_limits_gives_unknown_shapes(constants):
    with pytest.raises(UnknownError):
        inputs_of(constants, "return [torch.rand(n)]")


def test_deep_nesting_in_a_problem_file_gives_unknown_shapes():
    assert read_code(b"n = " + b"1 + " * 100_000 + b"1").inputs is None
