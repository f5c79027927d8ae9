"""Whole campaigns through the command line, with real worker processes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from kernelhouse.kernels.__main__ import main
from kernelhouse.kernels.cg import cuda
from kernelhouse.kernels.cg.candidates import ENTRIES
from kernelhouse.kernels.harness.fingerprint import code_fingerprint, source_digest

Capture = pytest.CaptureFixture[str]

BRIEF = ["--rounds", "2", "--warmups", "0", "--host", "bench-box"]
TWO_SUITES = ["--case", "dense-16,poisson-8", "--candidates", "numpy-out,scipy-out", *BRIEF]
DENSE, CSR = "smoke-cpu-dense-standard-none-prepared-t1", "cpu-csr-f64-v1-standard-none-prepared-t1"
ORDER = [(DENSE, "forward"), (CSR, "forward"), (CSR, "reverse"), (DENSE, "reverse")]


def load(path: Path) -> Any:
    return json.loads(path.read_text())


def order(document: Any) -> list[tuple[str, str]]:
    return [(worker["configuration"], worker["direction"]) for worker in document["workers"]]


def diagonal_file(path: Path, *values: float) -> str:
    n = len(values)
    entries = "".join(f"{i} {i} {value}\n" for i, value in enumerate(values, 1))
    path.write_text(f"%%MatrixMarket matrix coordinate real symmetric\n{n} {n} {n}\n{entries}")
    return str(path)


def test_a_campaign_on_a_users_matrix(
    tmp_path: Path, capsys: Capture, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    options = ["--matrix", diagonal_file(tmp_path / "mine.mtx", 1, 2, 3), "--candidates", "native,scipy-out"]
    assert main([*options, *BRIEF]) == 0
    [path] = tmp_path.glob("*.json*")

    document = load(path)
    campaign, worker = document["campaign"], document["workers"][0]
    assert (document["format"], document["format_version"]) == ("kernelhouse-cg-campaign", 1)
    assert (campaign["host"], campaign["complete"]) == ("bench-box", True)
    assert campaign["solver_digest"] == code_fingerprint(Path(cuda.__file__).parent.parent)
    assert campaign["started_at"] <= worker["started_at"] <= campaign["finished_at"]
    assert worker["environment"]["thread_environment"]["OPENBLAS_NUM_THREADS"] == "1"
    assert {pool["num_threads"] for pool in worker["environment"]["threadpools"]} == {1}
    assert sys.platform != "linux" or len(worker["environment"]["affinity"]) == 1
    assert worker["configuration"] == "cpu-csr-files-standard-jacobi-prepared-t1-refresh0"
    assert worker["cases"][0]["case"]["name"] == "mine.mtx"
    assert str(tmp_path) not in path.read_text()
    assert sys.prefix not in path.read_text()

    printed = capsys.readouterr()
    assert printed.out.splitlines()[2].split()[:2] == ["mine.mtx", "1/3/0"]
    assert "[2/2]" in printed.err and f"Wrote {path.name}" in printed.err

    before = path.read_bytes()
    assert main([*options, *BRIEF, "--out", str(path)]) == 2
    assert "holds a finished campaign" in capsys.readouterr().err
    assert path.read_bytes() == before


def test_an_interrupted_campaign_resumes_where_it_stopped(tmp_path: Path, capsys: Capture) -> None:
    path = tmp_path / "out.json"
    options = [*TWO_SUITES, "--out", str(path)]
    with subprocess.Popen(
        [sys.executable, "-m", "kernelhouse.kernels", *options],
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stderr is not None
        next(line for line in process.stderr if line.startswith("[2/4]"))
        process.send_signal(signal.SIGINT)
        farewell = process.stderr.read()
    assert process.returncode == 130
    assert farewell.endswith(f"Interrupted. Run the same command with --out {path} to do what is left.\n")
    interrupted = load(path)
    assert (interrupted["campaign"]["complete"], interrupted["campaign"]["finished_at"]) == (False, None)

    assert main([*options, "--seed", "1"]) == 2
    assert "unfinished campaign with other options" in capsys.readouterr().err

    assert main(options) == 0
    resumed = load(path)
    assert order(resumed) == ORDER
    assert resumed["workers"][0] == interrupted["workers"][0]
    assert resumed["campaign"]["id"] == interrupted["campaign"]["id"]


def test_a_dead_worker_is_reported_and_run_again(
    tmp_path: Path, capsys: Capture, monkeypatch: pytest.MonkeyPatch
) -> None:
    # Every new interpreter imports this, and the first one to do so dies.
    (tmp_path / "sitecustomize.py").write_text(
        f"import os, sys\nif not os.path.exists(mark := {str(tmp_path / 'died')!r}):\n"
        "    os.mkdir(mark); print('out of memory', file=sys.stderr, flush=True); os._exit(3)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    path = tmp_path / "out.json"
    options = ["--suite", "smoke", "--candidates", "numpy-out", *BRIEF, "--out", str(path)]

    assert main(options) == 1
    assert f"Failed: {DENSE} forward: out of memory" in capsys.readouterr().out
    assert (order(load(path)), load(path)["campaign"]["complete"]) == ([(DENSE, "reverse")], False)

    assert main(options) == 0
    assert sorted(order(load(path))) == [(DENSE, "forward"), (DENSE, "reverse")]
    assert load(path)["campaign"]["failures"] == []


def test_a_run_stops_rather_than_overwrite_another(tmp_path: Path) -> None:
    path = tmp_path / "out.json"
    command = [sys.executable, "-m", "kernelhouse.kernels", *TWO_SUITES, "--out", str(path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        assert process.stderr.readline().startswith("[1/4]")
        path.write_text("theirs")
        assert "another run is writing" in process.stderr.read()
    assert (process.returncode, path.read_text()) == (1, "theirs")


def test_an_indefinite_matrix_reports_its_breakdown(tmp_path: Path, capsys: Capture) -> None:
    path = tmp_path / "out.json"
    matrix = diagonal_file(tmp_path / "saddle.mtx", 1, -2, 3)
    options = ["--matrix", matrix, "--candidates", "native", "--preconditioner", "none"]
    assert main([*options, *BRIEF, "--out", str(path)]) == 1
    assert "the matrix is not positive definite" in capsys.readouterr().out
    (result,) = load(path)["workers"][0]["cases"][0]["results"]
    assert (result["status"], result["solver_status"]) == ("invalid", "non_positive_curvature")


@pytest.mark.skipif(not cuda.unavailable(), reason="there is a GPU")
def test_without_a_gpu_every_cuda_candidate_is_ineligible(tmp_path: Path, capsys: Capture) -> None:
    path = tmp_path / "out.json"
    assert main(["--device", "cuda", "--suite", "smoke", "--out", str(path)]) == 0
    assert capsys.readouterr().out == f"Ineligible: {', '.join(ENTRIES['cuda'])}: {cuda.unavailable()}\n"
    assert {result["status"] for result in load(path)["workers"][0]["cases"][0]["results"]} == {"ineligible"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--case dense-65", "did you mean dense-64?"),
        ("--rounds 0", "at least 1"),
        ("--refresh -1", "from 0 to"),
        ("--threads 1,two", "not 'two'"),
        ("--candidates cupyx-cg", "no 'cupyx-cg' on cpu"),
        ("--scope session", "session scope is for CUDA"),
        ("--algorithm explicit --preconditioner jacobi", "takes no preconditioner"),
        ("--suite csr --case dense-64,poisson-8", "dense-64 is not in"),
        ("--matrix absent.mtx", "absent.mtx: No such file"),
        ("--out notes.txt", "is not a campaign's result file"),
        ("--out notes.txt/out.json", "name a file that can be written"),
        ("--out .", "name a file that can be written"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(
    tmp_path: Path, capsys: Capture, monkeypatch: pytest.MonkeyPatch, options: str, message: str
) -> None:
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("mine")
    assert main(options.split()) == 2
    assert message in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes.txt": "mine"}


def test_the_command_line_loads_no_compiler_and_no_gpu_library() -> None:
    script = "import sys, kernelhouse.kernels.api; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "torch", "cupy", "threadpoolctl"} & set(loaded)


def test_the_solver_digest_covers_cuda_sources_but_not_caches(tmp_path: Path) -> None:
    (tmp_path / "solve.cu").write_text("a")
    before = source_digest(tmp_path)
    (tmp_path / "solve.pyc").write_text("b")
    assert source_digest(tmp_path) == before
    (tmp_path / "solve.cu").write_text("c")
    assert source_digest(tmp_path) != before
