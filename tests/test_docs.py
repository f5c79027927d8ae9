"""The docs' snippets run, their generated pages are current, and their links lead somewhere."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
import yaml
from driver import ROOT, House
from made_up import write

from kernelhouse.pipeline import cli
from kernelhouse.pipeline.cli import rerun
from kernelhouse.warehouse.build.export import export_to_home

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *kinds):
    found = re.findall(r"^```(.*?)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(kind, code) for kind, code in found if kind in kinds]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    house = House(tmp_path_factory.mktemp("sample") / "home")
    house.fetch("sol-execbench", "kernelbench", "pyc", "cg-local", sample=True, publish=False)
    house.fetch("cg-baseline", "kernelbench-local", "pyc-local")
    with house.home.writing():
        export_to_home(house.home)
    return house.home.root


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "sh", "sql", "python")], ids=lambda page: page.name
)
def test_every_snippet_runs_on_the_sample(page, sample, tmp_path):
    house = House(shutil.copytree(sample, tmp_path / ".kernelhouse", symlinks=True))
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    environment = house.environment | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    for kind, code in blocks(page, "sh", "sql", "python"):
        if kind == "sql":
            assert house("sql", code, "--format", "json").json, code
        else:
            command = ["bash", "-euc", code] if kind == "sh" else [sys.executable, "-c", code]
            done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_that_need_a_network_gpu_or_service_at_least_exist(page):
    """With the examples in `--help`."""
    makefiles = (ROOT / "Makefile").read_text()
    for _, code in blocks(page, "sh no-run", "text"):
        for target in re.findall(r"^make ([\w-]+)", code, re.MULTILINE):
            assert f"\n{target}:" in makefiles
        for line in re.findall(r"^ *kernelhouse ([a-z].*)", code.replace("\\\n", ""), re.MULTILINE):
            words, command = shlex.split(line, comments=True), typer.main.get_command(cli.app)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            if parser := rerun.parser_of(command.name):
                parser.parse_args(words)
            else:
                command.make_context(command.name, words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="argparse lays out its help differently")
def test_the_generated_pages_are_current(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for name, text in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "run `make docs`"


def test_adding_a_source_takes_one_module_and_the_registry(house, tmp_path):
    page, package = ROOT / "docs" / "adding-a-source.md", tmp_path / "site" / "kernelhouse"
    shutil.copytree(ROOT / "src" / "kernelhouse", package)
    [(_, module), (_, diff)] = blocks(page, "python sources/toybench.py", "diff sources/registry.py")
    (package / "sources" / "toybench.py").write_text(module)
    registry = (package / "sources" / "registry.py").read_text()
    lines = diff.splitlines()
    for context, added in zip(lines[::2], lines[1::2], strict=True):
        assert context[1:] in registry and added[0] == "+"
        registry = registry.replace(context[1:], f"{context[1:]}\n{added[1:]}")
    (package / "sources" / "registry.py").write_text(registry)

    theirs = write(tmp_path / "theirs.csv", b"kernel,task,gpu,ms\ntheirs,relu,NVIDIA L4,0.5\n")
    mine = write(tmp_path / "mine.csv", b"My timings\nkernel;task;gpu;ms\nmine;relu;NVIDIA L4;0,25\n")
    house.set(toybench_url=theirs).settings["PYTHONPATH"] = str(package.parent)
    diagnoses = house.process("doctor", "--format", "json", status=None).json
    assert {"subject": "KERNELHOUSE_TOYBENCH_URL", "state": "ok", "detail": str(theirs)} in diagnoses
    launchpad = (
        "from kernelhouse.pipeline.definitions import defs\n"
        "fields = defs.resolve_job_def('fetch').run_config_schema.run_config_schema_type.fields\n"
        "for name in 'resources', 'upstreams', 'config': fields = fields[name].config_type.fields\n"
        "print(fields['toybench_url'].description)"
    )
    shown = subprocess.check_output([sys.executable, "-P", "-c", launchpad], env=house.environment, text=True)
    assert "ToyBench's CSV" in shown
    house.process("run", "--only", "toybench")
    house.process("import", mine)
    assert (
        json.loads(house("compare", "relu/mine", "relu/theirs", "--format", "json").out)["verdict"]
        == "faster"
    )
    assert house.rows(
        "SELECT implementation, route, licence FROM leaderboard JOIN provenance USING (run_key) ORDER BY rank"
    ) == [
        ("mine", "import", "CC0-1.0"),
        ("theirs", "toybench", "CC0-1.0"),
    ]


def test_the_ci_job_fails_on_a_regression_and_writes_its_summary(house, tmp_path):
    page = ROOT / "docs" / "timings.md"
    [(_, workflow)], [(_, shown)] = blocks(page, "yaml"), blocks(page, "text")
    for folder, example in (("base", "second"), ("head", "new")):
        table = (ROOT / "docs" / "examples" / "timings" / f"{example}.csv").read_text()
        write(tmp_path / folder / "bench.py", f"print({table!r})".encode())
    environment = house.environment | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_STEP_SUMMARY": "summary.md",
    }
    script = yaml.safe_load(workflow)["jobs"]["timings"]["steps"][-1]["run"]
    assert subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment).returncode == 4
    assert "| +11.7% | regressed |" in (tmp_path / "summary.md").read_text()
    assert house("check", tmp_path / "head.csv", "--against", tmp_path / "base.csv", status=4).out.startswith(
        shown
    )
