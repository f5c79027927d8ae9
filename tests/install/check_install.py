"""Installs into new environments outside the checkout. `make wheel` runs this; it needs the package index."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
import zipfile

import pytest
from driver import ROOT
from mcp_client import serving

ASSETS = json.dumps({"query": "{ assetNodes { assetKey { path } } }"}).encode()
LOADED = """SELECT
    (SELECT count(DISTINCT case_name) FROM cg_runs WHERE source = 'cg-local' AND NOT is_sample) AS cg_cases,
    (SELECT count(*) FROM runs WHERE source = 'cg-baseline') AS cg_baseline,
    (SELECT count(*) FROM kernelbench_audit) AS audited,
    (SELECT count(*) FROM runs WHERE source = 'pyc-local') AS pyc_reruns,
    (SELECT count(*) FROM rejects) AS rejects"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution, so that both are tried."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    [wheel] = folder.glob("*.whl")
    return wheel


def test_the_wheel_holds_one_package_with_all_its_files(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    tracked = run("git", "ls-files", "pipeline", "sources", "warehouse", "kernels", cwd=ROOT).splitlines()
    assert names == {f"kernelhouse/{name}" for name in [*tracked, "__init__.py", "py.typed"]}


def environment_with(folder, *requirements):
    run(sys.executable, "-m", "venv", folder / "env")
    constraints = ("--constraint", ROOT / "constraints.txt")
    for requirement in requirements:
        run(folder / "env/bin/pip", "install", "--no-compile", *constraints, *requirement, cwd=folder)
    return folder / "env/bin"


@pytest.mark.parametrize("how", ["wheel", "git"])
def test_an_install_works_from_outside_the_checkout(how, wheel, tmp_path):
    origin = wheel.as_uri() if how == "wheel" else f"git+{ROOT.as_uri()}"
    program = environment_with(tmp_path, [f"kernelhouse[torch] @ {origin}"]) / "kernelhouse"
    options = {"cwd": tmp_path, "env": {name: os.environ[name] for name in ("PATH", "HOME")}}
    assert run(program, "--version", **options).startswith("kernelhouse 0.")
    assert "Next:" in run(program, "run", "--sample", **options)
    [loaded] = json.loads(run(program, "sql", LOADED, "--format", "json", **options))
    assert loaded == {"cg_cases": 8, "cg_baseline": 668, "audited": 250, "pyc_reruns": 13, "rejects": 0}
    run(program, "verify", **options)
    run(program, "report", "page.html", **options)
    assert (tmp_path / "page.html").read_text().lower().startswith("<!doctype html>")

    assert "attention" in run(program, "layer", "Llama-3.1-8B", "--gpu", "H100", **options)
    example = shutil.copytree(ROOT / "docs/examples/evaluate", tmp_path / "example")
    judged = (example / "sum_first.py", "--reference", example / "reference.py", "--device", "cpu")
    assert "1 correct" in run(program, "evaluate", *judged, **options)
    with serving(
        options["env"] | {"KERNELHOUSE_HOME": str(tmp_path / ".kernelhouse")}, command=[program]
    ) as agent:
        assert agent("sql", query="SELECT verdict FROM evaluations")["rows"] == [{"verdict": "correct"}]

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    ui = subprocess.Popen([program, "ui", "--port", str(port)], start_new_session=True, **options)
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/graphql", ASSETS, {"Content-Type": "application/json"}
    )
    try:
        for _ in range(180):
            try:
                with urllib.request.urlopen(request, timeout=30) as reply:
                    if assets := json.load(reply)["data"]["assetNodes"]:
                        break
            except OSError:
                assert ui.poll() is None
            time.sleep(1)
        assert {"assetKey": {"path": ["warehouse", "runs"]}} in assets
    finally:
        os.killpg(ui.pid, signal.SIGINT)
        ui.wait(60)


def test_a_gpu_box_needs_only_the_numerical_packages(wheel, tmp_path):
    python = (
        environment_with(tmp_path, ["--no-deps", wheel], ["numpy", "scipy", "numba", "threadpoolctl"])
        / "python"
    )
    run(
        python,
        "-m",
        "kernelhouse.kernels",
        "--case",
        "dense-64",
        "--rounds",
        "2",
        "--out",
        "cg.json",
        cwd=tmp_path,
    )
    assert json.loads((tmp_path / "cg.json").read_text())["campaign"]["complete"]
