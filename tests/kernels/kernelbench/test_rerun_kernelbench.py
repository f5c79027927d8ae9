"""KernelBench reruns on the CPU, with PyTorch in real workers, on small problems written here."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from statistics import fmean

import pytest

from kernelhouse.kernels.__main__ import main
from kernelhouse.kernels.api import Interrupted, KernelBenchOptions, OptionError, start
from kernelhouse.kernels.kernelbench.method import NVIDIA_TF32, TORCH_TF32

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(find_spec("torch") is None, reason="needs the extra [torch]"),
]

TEMPLATE = """\
import os, signal, sys, time
import torch
import torch.nn as nn

class Model(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear = nn.Linear(width, 4)

    def forward(self, x, labels):
        {}

def get_inputs():
    return [torch.rand(8, 16), torch.randint(0, 4, (8,))]

def get_init_inputs():
    return [16]
"""
PROBLEMS = {
    "level1/1_Linear.py": "return self.linear(x)",
    "level1/2_Tiny.py": "return x * 1e-5",
    "level1/3_Constant.py": "return x - x + 1",
    "level1/4_Dropout.py": "return nn.functional.dropout(x, 0.5, self.training)",
    # All zeros, except for inputs from the same random numbers as the weights.
    "level1/5_Seeded.py": "return ((x[:4] - 0.5) / 2 - self.linear.weight).abs().max() < 1e-6",
    "level1/10_Loss.py": "return nn.functional.cross_entropy(self.linear(x), labels)",
    "level1/11_NaN.py": "return x * float('nan')",
    "level1/12_Text.py": "print('{not json'); return 'text'",
    "level2/1_Raises.py": "raise ValueError(f'\\x1b[31m{os.environ.get(\"KERNELHOUSE_FLEET_BROKER\")}')",
    "level2/2_Exhausts.py": "return torch.empty(2**60, dtype=torch.int8)",
    "level2/3_Crashes.py": "os.kill(os.getpid(), signal.SIGKILL)",
    # In a new worker. Its audit, which has other seeds, fails if its time limit has to cover imports.
    "level2/4_After.py": "assert torch.initial_seed() == 42 or 'torch._dynamo' in sys.modules; return x + 1",
    "level4/1_Hangs.py": "time.sleep(600)",
}


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    root = tmp_path_factory.mktemp("problems")
    for name, body in PROBLEMS.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(TEMPLATE.format(body))
    return root


@pytest.fixture(scope="module")
def rerun(repo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rerun")
    command = [sys.executable, "-m", "kernelhouse.kernels", "rerun", "kernelbench", "--repo", str(repo)]
    command += [
        "--device",
        "cpu",
        "--host",
        "box",
        "--out",
        folder / "out.json",
        "--baseline",
        folder / "box",
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERNELHOUSE_FLEET_BROKER", "secret")
        process = subprocess.run(command, capture_output=True, text=True)
    document = json.loads((folder / "out.json").read_text())
    return process, document, {f"{r['level']}/{r['problem_id']}": r for r in document["results"]}, folder


def test_the_file_holds_samples_work_and_environment(rerun, repo):
    _, document, results, folder = rerun
    campaign, linear = document["campaign"], results["1/1"]
    assert (document["format"], document["format_version"]) == ("kernelhouse-kernelbench-rerun", 1)
    assert [campaign[key] for key in ("complete", "host", "mode", "gpu")] == [
        True,
        "box",
        "torch-eager",
        None,
    ]
    assert campaign["environment"]["packages"]["torch"] == campaign["torch"]
    assert list(results)[:6] == ["1/1", "1/2", "1/3", "1/4", "1/5", "1/10"]
    assert "4/1" not in results
    assert 5 <= len(linear["samples_ns"]) <= 100
    assert linear["inputs"] == [
        {"name": "x", "shape": [8, 16], "dtype": "float32"},
        {"name": "labels", "shape": [8], "dtype": "int64"},
    ]
    assert linear["work"] == {
        "flops": 2 * 8 * 16 * 4,
        "input_bytes": 8 * 16 * 4 + 8 * 8,
        "parameter_bytes": (16 * 4 + 4) * 4,
        "output_bytes": 8 * 4 * 4,
    }
    assert results["1/2"]["work"]["flops"] is None
    assert str(repo) not in (folder / "out.json").read_text()


def test_the_audit_finds_checks_that_prove_nothing(rerun):
    process, _, results, _ = rerun
    flags = ("zeros_pass", "ignores_inputs", "repeatable")
    assert {key: [f for f in flags if r["audit"][f]] for key, r in results.items() if r["audit"]} == {
        "1/1": ["repeatable"],
        "1/2": ["zeros_pass", "ignores_inputs", "repeatable"],
        "1/3": ["ignores_inputs", "repeatable"],
        "1/4": [],
        "1/5": ["zeros_pass", "ignores_inputs", "repeatable"],
        "1/10": ["repeatable"],
        "1/11": [],
        "2/4": ["repeatable"],
    }
    assert "All zeros pass KernelBench's check on 2: 1/2, 1/5\n" in process.stdout
    unaudited = results["1/12"]
    assert (unaudited["status"], unaudited["audit_failure"]) == (
        "measured",
        "ValueError: the model returns no tensor",
    )


def test_a_failure_is_stored_with_its_reason_and_the_rest_go_on(rerun, repo):
    process, _, results, _ = rerun
    assert process.returncode == 1
    assert process.stderr.startswith(f"Running 12 KernelBench problems from {repo} ")
    assert results["2/1"]["reason"] == "ValueError: ?[31mNone"  # no secret, and no terminal escape
    assert "memory" in results["2/2"]["reason"]
    assert results["2/3"]["reason"].startswith("ended by signal 9")
    assert [results[f"2/{n}"]["status"] for n in (1, 2, 3, 4)] == ["failed"] * 3 + ["measured"]
    assert len({frozenset(record) for record in results.values()}) == 1
    assert "Failed: 2/3: ended by signal 9" in process.stdout


def test_it_writes_upstreams_baseline_file(rerun, repo):
    _, _, results, folder = rerun
    baseline = json.loads((folder / "box/baseline_time_torch.json").read_text())
    entry, samples = baseline["level1"]["1_Linear.py"], results["1/1"]["samples_ns"]
    assert list(entry) == ["mean", "std", "min", "max", "num_trials", "hardware", "device"]
    assert (entry["mean"], entry["num_trials"]) == (
        pytest.approx(fmean(samples) / 1e6, rel=0.006),
        len(samples),
    )
    assert baseline["level2"]["3_Crashes.py"] is None
    with pytest.raises(OptionError, match=r"baseline_time_torch\.json exists"):
        start(KernelBenchOptions(repo=str(repo), baseline=folder / "box"), folder=folder)


def test_it_resumes_casts_only_floats_and_stops_a_hang(repo, tmp_path):
    options = KernelBenchOptions(
        repo=str(repo),
        problem=("1/10", "4/1"),
        device="cpu",
        precision="bf16",
        trials=7,
        audit=False,
    )

    def interrupt(line):
        if line.startswith("[2/2]"):
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stop:
        start(options, folder=tmp_path, notify=interrupt)
    (first,) = json.loads(stop.value.path.read_text())["results"]
    assert (len(first["samples_ns"]), first["stopped_by"], first["audit"]) == (7, "count", None)
    assert [tensor["dtype"] for tensor in first["inputs"]] == ["bfloat16", "int64"]

    result = start(replace(options, timeout=1), folder=tmp_path)
    assert (result.complete, result.document["results"][0]) == (True, first)
    assert result.failures == ["4/1: stopped at the time limit of 1 s"]


def test_a_compiled_mode_times_the_compiled_model(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_COMPILE_DISABLE", "1")
    # Dynamo traces it, but Inductor's C++ build, which takes many seconds, is left out.
    without_inductor = """
def compile(model, real=torch.compile, **options):
    assert options == {"backend": "inductor", "mode": "max-autotune"}
    return real(model, backend="eager")
torch.compile = compile
"""
    body = "assert torch.compiler.is_compiling(); return x + 1"
    (tmp_path / "1_Add.py").write_text(TEMPLATE.format(body) + without_inductor)
    options = {"repo": tmp_path, "device": "cpu", "mode": "max-autotune", "trials": 2, "audit": False}
    result = start(KernelBenchOptions.parse(options | {"baseline": tmp_path}), folder=tmp_path)
    assert result.failures == []
    assert result.document["campaign"]["mode"] == "torch-compile-inductor-max-autotune"
    baseline = json.loads((tmp_path / "baseline_time_torch_compile_inductor_max-autotune.json").read_text())
    assert baseline["level1"]["1_Add.py"]["num_trials"] == 2


def test_a_problem_reads_only_the_model_that_it_names_unless_the_sandbox_is_off(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(hub := tmp_path / "huggingface"))
    for name in ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    files = ["hub/models--lab--tiny/snapshots/1/config.json", "hub/models--other/snapshots/1/a", "token"]
    for number, name in enumerate(files, start=1):
        body = f"open({str(hub / name)!r}).close(); return x  # from_pretrained"
        (tmp_path / f"{number}_P.py").write_text(TEMPLATE.format(body) + 'model_name = "lab/tiny"\n')
    options = {"repo": tmp_path, "device": "cpu", "trials": 2, "audit": False}
    with pytest.raises(OptionError, match=r"first run: hf download lab/tiny$"):
        start(KernelBenchOptions.parse(options), folder=tmp_path)
    for name in files:
        (hub / name).parent.mkdir(parents=True, exist_ok=True)
        (hub / name).touch()

    confined = start(KernelBenchOptions.parse(options), folder=tmp_path)
    assert [line[:20] for line in confined.failures] == ["1/2: PermissionError", "1/3: PermissionError"]
    assert "--no-sandbox" in confined.summary
    free = start(KernelBenchOptions.parse(options | {"sandbox": False}), folder=tmp_path)
    assert free.failures == []
    assert [one.document["campaign"]["sandbox"] for one in (confined, free)] == [True, False]


def test_a_link_to_one_of_the_users_files_is_no_problem_file(tmp_path):
    (tmp_path / "repo").mkdir()
    (tmp_path / "token").write_text("hunter2")
    (tmp_path / "repo/1_P.py").symlink_to(tmp_path / "token")
    with pytest.raises(OptionError, match=r"1_P\.py is a link"):
        start(KernelBenchOptions(repo=str(tmp_path / "repo")), folder=tmp_path)


@pytest.mark.parametrize(
    ("variables", "asked", "precision", "allowed", "recorded"),
    [
        ({}, "fp32", "fp32", False, {}),
        ({TORCH_TF32: "0"}, "fp32", "fp32", False, {}),
        ({TORCH_TF32: "1"}, "fp32", "tf32", True, {TORCH_TF32: "1"}),
        ({TORCH_TF32: "1"}, "bf16", "bf16", True, {TORCH_TF32: "1"}),
        ({TORCH_TF32: "1", NVIDIA_TF32: "0"}, "fp32", "fp32", False, {NVIDIA_TF32: "0"}),
    ],
)
def test_a_variable_that_switches_tf32_is_honoured_and_recorded(
    monkeypatch, variables, asked, precision, allowed, recorded
):
    for name in (TORCH_TF32, NVIDIA_TF32):
        monkeypatch.setenv(name, variables.get(name, ""))
    method = KernelBenchOptions(precision=asked).method()
    assert (method.precision, method.allows_tf32) == (precision, allowed)
    assert method.record()["tf32_variables"] == recorded
    assert KernelBenchOptions(device="cpu").method().precision == "fp32"


def test_a_gpu_that_is_not_there_is_refused_and_nothing_is_written(repo, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert main(["rerun", "kernelbench", "--repo", str(repo), "--out", str(tmp_path / "out.json")]) == 2
    assert "finds no CUDA GPU; choose cpu" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs a GPU")
def test_on_a_gpu_the_problems_after_a_fault_are_timed(tmp_path):
    bodies = [
        "return x[labels + 100]",  # a device-side assertion, after which the process cannot use the GPU
        "return torch.empty(2**42, device=x.device)",
        "return self.linear(x)",
        "time.sleep(0.002); return x + 1",
    ]
    for number, body in enumerate(bodies, start=1):
        text = TEMPLATE.format(body)
        if number == 4:
            text = text.replace("torch.rand(8, 16)", "torch.from_numpy(torch.rand(8, 16).numpy())")
        (tmp_path / f"{number}_P.py").write_text(text)
    result = start(KernelBenchOptions(repo=str(tmp_path)), folder=tmp_path)
    asserts, exhausts, linear, waits = result.document["results"]
    assert "device-side assert" in asserts["reason"]
    assert "out of memory" in exhausts["reason"]
    assert (linear["inputs_made_on"], linear["work"]["flops"]) == ("cuda", 2 * 8 * 16 * 4)
    assert linear["audit"]["tf32_speedup"] > 0
    assert (waits["inputs_made_on"], waits["waits_on_host"]) == ("cpu", True)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"mode": "compil"}, "mode: unknown value 'compil' (did you mean compile?)"),
        ({"problem": "42"}, "problem: expected a level and a number"),
        ({"problem": "1/9-2"}, "problem: expected a level and a number"),
        ({"problem": "2/1", "level": 1}, "problem: 2/1 is not in the levels"),
        ({"problem": "1/6"}, "has no problem 1/6"),
        ({"level": "3"}, "has no level 3; choose from 1, 2, 4"),
        ({"level": -1}, "level: expected a whole number from 0"),
        ({"trials": 0}, "trials: expected a whole number from 1"),
        ({"device": "cpu", "precision": "tf32"}, "precision: tf32 needs a GPU"),
        ({"revision": "main"}, "is not a git repository"),
        ({"baseline": __file__ + "/box"}, "cannot be written"),
    ],
)
def test_a_mistake_names_its_option(repo, tmp_path, values, message):
    with pytest.raises(OptionError) as error:
        start(KernelBenchOptions.parse({"repo": repo} | values), folder=tmp_path)
    assert message in str(error.value)
    assert not list(tmp_path.iterdir())
