"""Lists every command, flag, JSON key, view and Python name that users can reach: one line for each.

At a release, add the lines of `python tests/surface.py` that the docs show to `tests/promises/surface.txt`.
"""

import inspect
import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from unittest import mock

from driver import ROOT, House

import kernelhouse.kernels.api
import kernelhouse.warehouse
from kernelhouse.pipeline import api

ARCHIVE = ROOT / "tests" / "promises" / "v1" / "archive"
TIMINGS = ROOT / "docs" / "examples" / "timings"
FLEET_SETTINGS = {
    "KERNELHOUSE_FLEET_REDIS_URL": "redis://127.0.0.1:1/0",
    "KERNELHOUSE_FLEET_POSTGRES_URL": "postgresql://127.0.0.1:1/none",
    "KERNELHOUSE_FLEET_POOLS": "h100",
}
# Their keys are data, such as axis names.
_FREE_FORM = {"axes", "details", "facets", "manifest", "shapes"}


def example_home(folder):
    house = House(folder / "home")
    shutil.copytree(ARCHIVE, house.home.archive)
    house.publish()
    return house


def commands(house, words=()):
    text = house(*words, "--help").out
    yield from _flags(f"kernelhouse {' '.join(words)}".strip(), text)
    listing = "".join(
        re.findall(r"^(?!Options|Examples|Usage)[A-Z][^\n]*:\n((?:  .*\n)+)", text, re.MULTILINE)
    )
    if "COMMAND" in text.partition("\n")[0]:
        for name in re.findall(r"^  ([a-z][\w-]*)  ", listing, re.MULTILINE):
            yield from commands(house, (*words, name))


def harness_command():
    command = [sys.executable, "-P", "-m", "kernelhouse.kernels", "--help"]
    yield from _flags("python -m kernelhouse.kernels", subprocess.check_output(command, text=True))


def json_keys(house):
    first, second = house.column(
        "SELECT run_digest FROM leaderboard WHERE source = 'sol-execbench' AND group_size > 1 "
        "ORDER BY group_key, rank LIMIT 2"
    )
    kernel, user = house.one("SELECT benchmark, leader FROM sol_targets ORDER BY ALL LIMIT 1")
    for words in (
        ["find"],
        ["leaderboard", kernel, "--source", "sol-execbench"],
        ["records", kernel, "--source", "sol-execbench"],
        ["changes", "--since", "1"],
        ["show", first],
        ["compare", first, second],
        ["cite", first],
        ["score"],
        ["target"],
        ["target", kernel, "--user", user],
        ["standings"],
        ["best", "gemm"],
        ["check", TIMINGS / "new.csv", "--against", TIMINGS / "second.csv"],
        ["doctor"],
    ):
        answer = house(*words, "--format", "json", status=None).json
        assert answer, words
        shape = "[]" if isinstance(answer, list) else "{}"
        yield from (f"json {words[0]} {shape} {key}" for key in _keys(answer))


def database(house):
    columns = """SELECT table_name, column_name, data_type FROM information_schema.columns
                 WHERE table_schema = 'main'"""
    yield from (f"view {view} {column} {kind}" for view, column, kind in house.rows(columns))
    macros = """SELECT function_name, parameters FROM duckdb_functions()
                WHERE NOT internal AND schema_name = 'main' AND function_type LIKE '%macro'"""
    yield from (f"macro {name}({', '.join(parameters)})" for name, parameters in house.rows(macros))


def python():
    for name in kernelhouse.warehouse.__all__:
        yield f"python {name}"
    for name, method in inspect.getmembers(kernelhouse.warehouse.Warehouse, inspect.isfunction):
        if name[0] != "_" or name in ("__init__", "__enter__"):
            yield from _signature(f"python Warehouse.{name}", method)
    for name, function in inspect.getmembers(api, inspect.isfunction):
        if name[0] != "_" and function.__module__ == api.__name__:
            yield from _signature(f"python pipeline.api.{name}", function)
    yield from (f"python kernels.api.{name}" for name in kernelhouse.kernels.api.__all__)


def settings():
    """The manual lists them, and other tests show that they work."""
    for page in (ROOT / "docs").glob("*.md"):
        if page.name != "adding-a-source.md":
            found = re.findall(r"KERNELHOUSE_(?!TEST_)[A-Z_]*[A-Z]\b", page.read_text())
            yield from (f"setting {name}" for name in found)


def dagster(module="kernelhouse.pipeline.definitions", label="dagster"):
    with mock.patch.dict(os.environ, FLEET_SETTINGS):
        definitions = import_module(module).defs
    graph = definitions.resolve_asset_graph()
    yield from (f"{label} asset {key.to_user_string()}" for key in graph.get_all_asset_keys())
    yield from (f"{label} check {key.to_user_string()}" for key in graph.asset_check_keys)
    yield from (f"{label} schedule {schedule.name}" for schedule in definitions.schedules)
    for job in definitions.resolve_all_job_defs():
        if not job.name.startswith("__"):
            fields = job.run_config_schema.run_config_schema_type.fields
            yield f"{label} job {job.name}"
            for section in ("ops", "resources"):
                yield from (f"{label} job {job.name} {path}" for path in _config(section, fields[section]))


def fleet():
    return dagster("kernelhouse.pipeline.orchestration.fleet.definitions", "fleet")


def everything_but_the_fleet(house):
    parts = (
        commands(house),
        harness_command(),
        json_keys(house),
        database(house),
        python(),
        settings(),
        dagster(),
    )
    return {line for part in parts for line in part}


def _flags(command, text):
    yield f"command {command}"
    for line in re.findall(r"^  (-.*?)(?:  |$)", text, re.MULTILINE):
        yield from (f"command {command} {flag}" for flag in re.findall(r"(?<![\w-])--?[a-z][\w-]*", line))
        if choices := re.match(r"(--[\w-]+) [\[{<]([a-z|,]+)[\]}>]", line):
            yield from (
                f"command {command} {choices[1]} {c}"
                for c in re.split("[|,]", choices[2])
                if choices[2] not in ("str", "int", "path")
            )


def _signature(label, function):
    yield label
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        position = "keyword" if parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD) else place
        yield (line := f"{label} {position} {parameter.name}")
        if parameter.default is not parameter.empty:
            yield f"{line} optional"


def _keys(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, prefix)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            if key not in _FREE_FORM:
                yield from _keys(item, f"{prefix}{key}.")


def _config(path, field):
    if inner := getattr(field.config_type, "fields", None):
        for name, child in inner.items():
            yield from _config(f"{path}.{name}", child)
    elif ".config." in path:
        yield path


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print(*sorted(everything_but_the_fleet(example_home(Path(temporary))) | set(fleet())), sep="\n")
