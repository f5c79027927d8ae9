"""Each piece of `score`'s advice is followed here, word for word."""

import re
import shlex
from importlib.util import find_spec

import pytest
from made_up import Repository, baseline, evaluation, problem, sample, write

from kernelhouse.kernels.kernelbench.method import MODES, PRECISIONS
from kernelhouse.warehouse.marts.kernelbench import advice

EAGER, A100 = "baseline_time_torch.json", "NVIDIA A100-SXM4-40GB"
TINY = """\
import torch

# Compiling takes many seconds, and only the mode's name matters here.
torch.compile = lambda model, **_: model

class Model(torch.nn.Module):
    def forward(self, x):
        return {}

def get_inputs():
    return [torch.rand(64)]

def get_init_inputs():
    return []
"""


def options(text):
    """The flags that some advice says to add."""
    words = shlex.split(re.search(r"adding `([^`]*)`", text)[1])
    return dict(zip((flag.removeprefix("--") for flag in words[::2]), words[1::2], strict=True))


def scores(house):
    return {(row["name"], row["host"]): row for row in house("score", "--format", "json").json}


def test_the_advice_knows_the_modes_and_precisions_of_a_rerun():
    assert {name: mode.label for name, mode in MODES.items()} == advice.MODES
    assert {None, *PRECISIONS} == set(advice._RERUN_PRECISIONS)


def test_following_the_advice_on_hosts_leaves_one_copy_and_ends_it(house, tmp_path):
    house.stage(write(tmp_path / "box" / EAGER, baseline(4.0)), precision="fp32")
    imports = {
        "plain": (tmp_path / "plain", {"level": 1}),
        "tree": (tmp_path / "trees" / "runs", {}),
        "mistaken": (tmp_path / "mistaken", {"level": 1, "host": "elsewhere"}),
    }
    for number, (name, (folder, given)) in enumerate(imports.items(), 1):
        write(folder / ("tree/level1" if name == "tree" else "") / "eval_results.json", evaluation(number))
        house.stage(folder, precision="fp32", **given)
    house.publish()
    for (name, _), row in scores(house).items():
        folder, given = imports[name]
        assert ("withdraw" in row["advice"][0]) == (name != "plain")
        if name == "mistaken":
            house.withdraw(re.search(r"`kernelhouse withdraw (\w+)`", row["advice"][0])[1])
        house.stage(folder, precision="fp32", **given | options(row["advice"][0]))
    house.publish()
    assert {key: row["advice"] for key, row in scores(house).items()} == {
        (name, "box"): [] for name in imports
    }

    # Another name, or a second host that is given too, is meant.
    house.stage(tmp_path / "plain", level=1, host="second")
    house.stage(tmp_path / "mistaken", level=1, name="copy")
    house.stage(tmp_path / "mistaken", level=1, name="other", host="box")
    house.publish()
    scored = set(scores(house))
    added = scored - {(name, "box") for name in imports}
    assert added == {("plain", "second"), ("copy", "mistaken"), ("other", "box")} and len(scored) == 6

    # A host that was given is meant, even if it is the folder's name.
    write(tmp_path / "rig" / "eval_results.json", evaluation(4))
    house.stage(tmp_path / "rig", level=1, host="rig")
    assert house.stage(tmp_path / "rig", level=1, host="rig").files[0].already_imported
    assert house.stage(tmp_path / "rig", level=1, host="second").files[0].replaces == []


def test_declaring_what_it_names_or_fetching_the_revision_that_it_names_gives_a_score(house, tmp_path):
    repository = Repository(tmp_path / "repo")
    timings = {f"results/timing/A100_box/{EAGER}": baseline(8.0, gpu=A100)}
    old = repository.commit("2025-01-01", {"KernelBench/level1/1_Problem.py": problem(64)} | timings)
    repository.git("rm", "-rq", "results")
    middle = repository.commit("2025-02-01", {f"results/timing/H100_box/{EAGER}": baseline(4.0)})
    head = repository.commit("2025-03-01", {"README.md": b"text"})
    house.set(kernelbench_repo=repository.path).fetch("kernelbench", publish=False)
    given = {
        "bare": {},
        "no-precision": {"host": "H100_box", "revision": head},
        "earlier": {"host": "H100_box", "revision": middle, "precision": "fp32"},
        "older-gpu": {},
        "own-baseline": {"precision": "bf16"},
        "both-undeclared": {},
        "no-gpu": {"host": "H100_box", "revision": head},
        "bf16": {"host": "H100_box", "revision": head, "precision": "bf16"},
    }
    gpus = {"older-gpu": A100, "own-baseline": "Acme Q1", "both-undeclared": "Acme Q2", "no-gpu": None}

    def stage(name, **more):
        results = {"1": [sample(2.0, gpu=gpus.get(name, "NVIDIA H100 PCIe"))]}
        house.stage(write(tmp_path / name / "eval_results.json", results), level=1, **given[name] | more)

    for name in given:
        stage(name)
    for name in ("own-baseline", "both-undeclared"):
        house.stage(write(tmp_path / name / EAGER, baseline(6.0, gpu=gpus[name])))
    house.publish()
    told = {name: row["advice"] for (name, _), row in scores(house).items()}

    stage("bare", **options(told["bare"][0]))
    stage("no-precision", **options(house("score", "no-precision").err))
    note = house("score", "both-undeclared").err
    assert "import it and its baseline again" in note
    house.stage(tmp_path / "both-undeclared", level=1, **options(note))
    assert "import the baseline again" in told["own-baseline"][0]
    house.stage(tmp_path / "own-baseline" / EAGER, **options(told["own-baseline"][0]))
    assert "--gpu" in told["no-gpu"][0]
    stage("no-gpu", gpu="NVIDIA H100 PCIe")
    for name, commit in (("earlier", middle), ("older-gpu", old)):
        fetch = r"`KERNELHOUSE_KERNELBENCH_REVISION=(\w+) kernelhouse run --only kernelbench`"
        revision = re.search(fetch, told[name][0])[1]
        assert commit.startswith(revision)
        house.set(kernelbench_revision=revision).fetch("kernelbench", publish=False)
    stage("older-gpu", **options(told["older-gpu"][0]))
    house.publish()

    assert {
        key: (row["geomean_speedup"], row["findings"])
        for key, row in scores(house).items()
        if row["baseline"]
    } == {
        ("bare", "H100_box"): (pytest.approx(2), ["precision_unknown"]),
        ("no-precision", "H100_box"): (pytest.approx(2), []),
        ("earlier", "H100_box"): (pytest.approx(2), []),
        ("older-gpu", "A100_box"): (pytest.approx(4), ["precision_unknown"]),
        ("own-baseline", "own-baseline"): (pytest.approx(3), []),
        ("both-undeclared", "both-undeclared"): (pytest.approx(3), []),
        ("no-gpu", "H100_box"): (pytest.approx(2), ["precision_unknown"]),
    }
    # Nothing advises calling a bf16 evaluation fp32.
    [only] = told["bf16"]
    assert f"rerun kernelbench --level 1 --host H100_box --revision {head} --precision bf16`." in only


@pytest.mark.skipif(find_spec("torch") is None, reason="needs the extra [torch]")
@pytest.mark.slow
def test_the_rerun_that_it_names_is_a_baseline_and_its_audit_marks_samples(house, tmp_path):
    repository = Repository(tmp_path / "repo")
    bodies = {"1_Sound": "x + x", "2_Tiny": "x * 1e-6", "3_Constant": "x - x + 1"}
    files = {f"KernelBench/level1/{name}.py": TINY.format(body).encode() for name, body in bodies.items()}
    other = repository.commit(
        "2025-01-01", files | {"KernelBench/level1/2_Tiny.py": TINY.format("-x").encode()}
    )
    repository.commit("2025-02-01", files)
    house.set(kernelbench_repo=repository.path).fetch("kernelbench-local", publish=False)
    results = write(tmp_path / "my box" / "eval_results.json", evaluation(50.0, 50.0, 50.0))
    house.stage(results, level=1, name="other-code", revision=other)
    house.stage(write(tmp_path / "unknown" / "eval_results.json", {"23": [sample(1.0)]}), level=1)
    house.stage(results, level=1)
    own = write(results.with_name(EAGER), baseline(1.0, 1.0, 1.0))
    house.stage(own)
    house.publish()

    [row] = house("score", "my box", "--baseline", "compile", "--format", "json").json
    rerun = row["advice"][-1]
    assert "--mode compile`. Then import it and its baseline again" in rerun
    house(*shlex.split(re.search(r"`kernelhouse (.*?)`", rerun)[1]), "--device", "cpu")
    # The evaluation was to have run on this machine's device.
    cpu = house.one("SELECT DISTINCT hardware FROM runs WHERE family = 'kernelbench_rerun'")
    write(results, {str(n): [sample(50.0, gpu=cpu)] for n in (1, 2, 3)})
    write(own, baseline(1.0, 1.0, 1.0, gpu=cpu))
    house("import", results.parent, "--level", 1, *(f"--{k}={v}" for k, v in options(rerun).items()))

    baselines = (
        "SELECT baseline FROM kernelbench_scores WHERE name = 'my box' AND revision NOTNULL ORDER BY ALL"
    )
    assert house.column(baselines) == ["best", "torch-compile-inductor", "torch-eager"]
    done = house("score", "--baseline", "compile", "--format", "json")
    rows = {row["name"]: row for row in done.json if row["revision"] or row["name"] == "unknown"}
    mine = rows["my box"]
    assert (mine["fast_0"], mine["suspect_problems"]) == (1, [2, 3])
    assert mine["trusted_fast_0"] == mine["trusted_correct_rate"] == pytest.approx(1 / 3)
    assert "problem 2 prove nothing, as the audit found that all zeros pass" in done.err
    assert "problem 3 prove nothing, as the audit found that the output for other inputs" in done.err
    assert rows["other-code"]["suspect_problems"] == [3]
    # The shipped audit knows problem 23, but not that this evaluation had the same code.
    assert (
        rows["unknown"]["suspects"] == 0
        and "a wrong kernel passes problem 23. Its samples stay trusted" in done.err
    )
