"""Snippets and the help's examples run, the tables and generated pages are current, and links work."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from itertools import chain
from pathlib import Path

import pytest
import typer
import yaml
from driver import ROOT, House
from made_up import write

from kernelhouse.pipeline import cli
from kernelhouse.pipeline.cli.commands import workloads
from kernelhouse.pipeline.cli.options import EXAMPLE_FILES
from kernelhouse.sources.registry import FORMATS, SETTINGS, SOURCES

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
GENERATE = runpy.run_path(ROOT / "docs" / "generate.py")
COMMANDS = typer.main.get_command(cli.make_app())
OUR_COMMAND = re.compile(
    r"(KERNELHOUSE_HOME=(?P<home>\S+) )?kernelhouse (?P<words>.*?)"
    r"( > \S+)?( \|\| test \$\? = (?P<status>\d))?"
)


def blocks(page, *kinds):
    found = re.findall(r"^```(.*?)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(kind, code) for kind, code in found if kind in kinds]


def with_our_python(house):
    return house.environment | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def help_examples(name):
    """Each paragraph of examples in a command's or its subcommands' help: what it needs, and its lines."""
    text = "\n".join(GENERATE["help_section"](COMMANDS.commands[name], name)) if name else COMMANDS.epilog
    return re.findall(r"^ *[Ee]xamples(?: that need (.*))?:\n((?: +kernelhouse .*\n)+)", text, re.MULTILINE)


def run_script(house, script):
    """Run shell lines. Ours run in this process, which saves a start-up."""
    for line in script.replace("\\\n", "").strip().splitlines():
        if ours := OUR_COMMAND.fullmatch(line.strip()):
            caller = House(ours["home"]) if ours["home"] else house
            done = caller(*shlex.split(ours["words"], comments=True), status=int(ours["status"] or 0))
            assert done.out or done.err, line
        else:
            subprocess.run(["bash", "-euc", line], env=with_our_python(house), check=True)


def parse(line):
    words, command = shlex.split(line, comments=True)[1:], COMMANDS
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    if parser := workloads.parser_of(command.name):
        parser.parse_args(words)
    else:
        command.make_context(command.name, words)


@pytest.fixture(scope="module")
def sample_home(tmp_path_factory):
    """What `run --sample` leaves, less its CG timings of this machine."""
    house = House(tmp_path_factory.mktemp("sample") / "home")
    house.fetch(
        "sol-execbench", "kernelbench", "pyc", "cg-local", "aiconfigurator", sample=True, publish=False
    )
    house.fetch("cg-baseline", "kernelbench-local", "pyc-local")
    house.publish(outputs=True)
    return house.home.root


@pytest.fixture
def sample(sample_home, tmp_path, monkeypatch):
    """A copy of it, in a working folder that has the docs as a clone does."""
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KERNELHOUSE_HOME", str(tmp_path / ".kernelhouse"))
    return House(shutil.copytree(sample_home, tmp_path / ".kernelhouse", symlinks=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "sh", "sql", "python")], ids=lambda page: page.name
)
def test_every_snippet_runs_on_the_sample(page, sample):
    for kind, code in blocks(page, "sh", "sql", "python"):
        if kind == "sql":
            assert sample("sql", code, "--format", "json").json, code
        elif kind == "sh":
            run_script(sample, code)
        else:
            exec(code, {})


@pytest.mark.slow
def test_every_example_in_the_help_works_on_the_sample_or_says_what_it_needs(sample, tmp_path):
    """They share a home, where importing a file again costs no build. Those that import nothing go first."""
    # `doctor` wants settings that look right. It asks none of them for anything.
    sample.set(sol_url="http://127.0.0.1:9", kernelbench_repo=tmp_path, kernelindex_url=ROOT / "README.md")
    names = sorted(["", *COMMANDS.commands], key=lambda name: name == "withdraw")
    paragraphs = {name: help_examples(name) for name in names}
    assert all(paragraphs.values())
    for need, script in sorted(chain(*paragraphs.values()), key=lambda paragraph: bool(paragraph[0])):
        assert ("docs/examples" in script) == (need == EXAMPLE_FILES), script
        for line in map(str.strip, script.splitlines()):
            # `run --sample` is slow, and `make wheel` runs it.
            if need in ("", EXAMPLE_FILES) and line != "kernelhouse run --sample":
                run_script(sample, line)
            else:
                parse(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_that_need_a_network_gpu_or_service_at_least_exist(page):
    makefile = (ROOT / "Makefile").read_text()
    for _, code in blocks(page, "sh no-run"):
        for target in re.findall(r"^make ([\w-]+)", code, re.MULTILINE):
            assert f"\n{target}:" in makefile
        for line in re.findall(r"^kernelhouse .*", code.replace("\\\n", ""), re.MULTILINE):
            parse(line)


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


def test_the_tables_name_every_page_setting_family_format_and_finding():
    code = "".join(path.read_text() for path in (ROOT / "sources").rglob("*.py"))
    families = {family.name for source in SOURCES.values() for family in source.families}
    for page, names in {
        "README.md": [f"({page.relative_to(ROOT)})" for page in PAGES[1:]],
        "docs/operations.md": [f"`{setting.variable}`" for setting in SETTINGS],
        "docs/comparability.md": [f"`{name}`" for name in (*families, *re.findall(r'Finding\("(\w+)', code))],
        "docs/your-results.md": [f"`{format_id}`" for format_id in FORMATS],
    }.items():
        tables = "".join(re.findall(r"^\|.*", (ROOT / page).read_text(), re.MULTILINE))
        assert names and [name for name in names if name not in tables] == [], page


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="argparse lays out its help differently")
def test_the_generated_pages_are_current():
    for name, text in GENERATE["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "run `make docs`"


@pytest.mark.slow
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
    house.with_report_scripts().process("run", "--only", "toybench")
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
    environment = with_our_python(house) | {"GITHUB_STEP_SUMMARY": "summary.md"}
    script = yaml.safe_load(workflow)["jobs"]["timings"]["steps"][-1]["run"]
    assert subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment).returncode == 4
    assert "| +11.7% | regressed |" in (tmp_path / "summary.md").read_text()
    assert house("check", tmp_path / "head.csv", "--against", tmp_path / "base.csv", status=4).out.startswith(
        shown
    )
