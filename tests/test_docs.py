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
    house.fetch("cg-baseline")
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
    removed, added, kept, appended = (line[1:] for line in diff.splitlines())
    (package / "sources" / "registry.py").write_text(
        registry.replace(removed, added).replace(kept, f"{kept}\n{appended}")
    )

    def results(name, ms):
        return write(
            tmp_path / f"{name}.json",
            {"toybench": [{"kernel": name, "task": "relu", "gpu": "NVIDIA L4", "ms": ms}]},
        )

    house.set(toybench_url=results("theirs", 0.5)).settings["PYTHONPATH"] = str(package.parent)
    house.process("run", "--only", "toybench")
    house.process("import", results("mine", 0.25))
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
