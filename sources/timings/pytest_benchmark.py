"""pytest-benchmark's `--benchmark-json`: a run for each test, with its parameters as axes."""

from typing import Any

from ..base.reading import Document
from . import fields
from .timing import Case, Options, Summary, TimingFile

ID, TITLE = "pytest-benchmark", "pytest-benchmark results (JSON)"
PROTOCOL = "pytest-benchmark"


def sniff(document: Document) -> bool:
    return document.has("machine_info", "benchmarks") and isinstance(document.head["benchmarks"], list)


def read(content: bytes, options: Options) -> TimingFile:
    whole = fields.harness_json(content, "pytest's --benchmark-json")
    file = TimingFile(options, observed_at=fields.observed_at(whole.get("datetime")))
    machine, commit = fields.section(whole.get("machine_info")), fields.section(whole.get("commit_info"))
    if commit.get("id") not in ("unversioned", "unknown") and not fields.flag(commit.get("dirty")):
        file.commit = fields.label(commit.get("id"), "commit_info.id")
    conditions = _conditions(machine)
    for index, benchmark in enumerate(fields.objects(whole["benchmarks"], "benchmarks")):
        with file.rejecting(place := f"benchmarks[{index}]"):
            stats = fields.section(benchmark.get("stats"))
            if "median" not in stats:
                raise ValueError("stats.median is missing")
            median = _nanoseconds(stats["median"])
            # `data` has every round, unless the file was saved without it.
            rounds = [_nanoseconds(time) for time in stats["data"]] if type(stats.get("data")) is list else []
            count, stdev = (fields.number(stats.get(key), f"stats.{key}") for key in ("rounds", "stddev"))
            timing = file.timing(file.numbered(_case(benchmark)), place, host=machine.get("node"))
            timing.conditions = conditions
            if median is None:
                timing.add_failure("it has no time")
            elif rounds and all(rounds):
                timing.samples = list(filter(None, rounds))
            else:
                # The deviation of one round is written as 0.
                spread = None if count == 1 else fields.deviation(stdev, 1e9)
                timing.reported = Summary(median, "median", fields.sample_count(count), spread)
    return file


def _case(benchmark: dict[str, Any]) -> Case:
    # Tests in two modules may share a name.
    name = fields.required_label(benchmark.get("fullname") or benchmark.get("name"), "name")
    params, suffix = fields.section(benchmark.get("params")), f"[{benchmark.get('param')}]"
    # An object's repr may hold a memory address. Then keep the test's id as the name, with no axes.
    is_plain = all(
        isinstance(v, str | int | float) and "UNSERIALIZABLE" not in str(v) for v in params.values()
    )
    if params and is_plain and name.endswith(suffix):
        return Case(name.removesuffix(suffix), fields.sorted_axes(params.items()), PROTOCOL)
    return Case(name, (), PROTOCOL)


def _conditions(machine: dict[str, Any]) -> dict[str, str]:
    cpu = fields.section(machine.get("cpu"))
    version = ".".join(str(machine.get("python_version") or "").split(".")[:2])
    conditions = {
        "CPU": fields.label(cpu.get("brand_raw") or cpu.get("brand"), "the CPU"),
        "Python": fields.label(f"{machine.get('python_implementation') or ''} {version}", "Python's version"),
    }
    return {name: text for name, text in conditions.items() if text}


def _nanoseconds(seconds: Any) -> float | None:
    time = fields.number(seconds, "a time in stats")
    return fields.usable(time and time * 1e9)
