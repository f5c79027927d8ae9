"""pytest-benchmark's `--benchmark-json`: a run for each test, with its parameters as axes."""

from contextlib import suppress
from typing import Any

from ..base.dates import utc_time, zoned_time
from ..base.reading import Document, UnreadableError, parse, utf8
from .timing import (
    Case,
    Options,
    Summary,
    TimingFile,
    deviation,
    json_flag,
    json_number,
    json_objects,
    label,
    required_label,
    sample_count,
    sorted_axes,
    usable,
)

PROTOCOL = "pytest-benchmark"


def sniff(document: Document) -> bool:
    return document.has("machine_info", "benchmarks") and isinstance(document.head["benchmarks"], list)


def read(content: bytes, options: Options) -> TimingFile:
    file, whole = TimingFile(options), parse(utf8(content))
    if not isinstance(whole, dict) or not whole.get("benchmarks"):
        raise UnreadableError("it has no `benchmarks`. Write it with pytest's --benchmark-json")
    machine, commit = _object(whole.get("machine_info")), _object(whole.get("commit_info"))
    if commit.get("id") not in ("unversioned", "unknown") and not json_flag(commit.get("dirty")):
        file.commit = label(commit.get("id"), "commit_info.id")
    with suppress(ValueError):
        if zoned_time(whole.get("datetime")).tzinfo:
            file.observed_at = utc_time(whole["datetime"])
    conditions = _conditions(machine)
    for index, benchmark in enumerate(json_objects(whole["benchmarks"], "benchmarks")):
        with file.rejecting(place := f"benchmarks[{index}]"):
            stats = _object(benchmark.get("stats"))
            if "median" not in stats:
                raise ValueError("stats.median is missing")
            median = _nanoseconds(stats["median"])
            # `data` has every round, unless the file was saved without it.
            rounds = [_nanoseconds(time) for time in stats["data"]] if type(stats.get("data")) is list else []
            count, stdev = (json_number(stats.get(key), f"stats.{key}") for key in ("rounds", "stddev"))
            timing = file.timing(file.numbered(_case(benchmark)), place, host=machine.get("node"))
            timing.conditions = conditions
            if median is None:
                timing.add_failure("it has no time")
            elif rounds and all(rounds):
                timing.samples = list(filter(None, rounds))
            else:
                # The deviation of one round is written as 0.
                spread = None if count == 1 else deviation(stdev, 1e9)
                timing.reported = Summary(median, "median", sample_count(count), spread)
    return file


def _case(benchmark: dict[str, Any]) -> Case:
    # Tests in two modules may share a name.
    name = required_label(benchmark.get("fullname") or benchmark.get("name"), "name")
    params, suffix = _object(benchmark.get("params")), f"[{benchmark.get('param')}]"
    # An object's text may hold its address, so there the test's id stands for the parameters.
    is_plain = all(
        isinstance(v, str | int | float) and "UNSERIALIZABLE" not in str(v) for v in params.values()
    )
    if params and is_plain and name.endswith(suffix):
        return Case(name.removesuffix(suffix), sorted_axes(params.items()), PROTOCOL)
    return Case(name, (), PROTOCOL)


def _conditions(machine: dict[str, Any]) -> dict[str, str]:
    cpu = _object(machine.get("cpu"))
    version = ".".join(str(machine.get("python_version") or "").split(".")[:2])
    conditions = {
        "CPU": label(cpu.get("brand_raw") or cpu.get("brand"), "the CPU"),
        "Python": label(f"{machine.get('python_implementation') or ''} {version}", "Python's version"),
    }
    return {name: text for name, text in conditions.items() if text}


def _nanoseconds(seconds: Any) -> float | None:
    time = json_number(seconds, "a time in stats")
    return usable(time and time * 1e9)


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
