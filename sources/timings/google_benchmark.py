"""Google Benchmark's `--benchmark_format=json`. The repetitions of a benchmark are its samples."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

from ..base.dates import utc_time, zoned_time
from ..base.reading import Document, UnreadableError, parse, utf8
from .timing import (
    Case,
    Options,
    Summary,
    Timing,
    TimingFile,
    json_flag,
    json_number,
    json_objects,
    required_label,
    sorted_axes,
    usable,
)
from .units import NANOSECONDS, parse_unit

_OLD_AGGREGATE = re.compile(r"(.+)_(mean|median|stddev|cv|BigO|RMS)")
_CLOCKS = ("manual_time", "real_time", "process_time")
# How long a benchmark ran does not change what it timed.
_SETTINGS = ("repeats", "iterations", "min_time", "min_warmup_time")
_ARGUMENT = re.compile(r"(?:([\w ]+):)?(-?\d[\d.]*[kMGs]?)")


def sniff(document: Document) -> bool:
    return document.has("context", "benchmarks") and isinstance(document.head["benchmarks"], list)


def read(content: bytes, options: Options) -> TimingFile:
    file, whole = TimingFile(options), parse(utf8(content))
    if not isinstance(whole, dict) or not whole.get("benchmarks"):
        raise UnreadableError("it has no `benchmarks`. Write it with --benchmark_format=json")
    context = whole["context"] if isinstance(whole.get("context"), dict) else {}
    with suppress(ValueError):
        # A date with no zone is the user's local time, so the instant is unknown.
        if zoned_time(context.get("date")).tzinfo:
            file.observed_at = utc_time(context["date"])

    rows = json_objects(whole["benchmarks"], "benchmarks")
    names = {str(row.get("name")).strip() for row in rows}
    aggregates: dict[tuple[Any, ...], dict[str, Any]] = defaultdict(dict)
    for index, row in enumerate(rows):
        with file.rejecting(place := f"benchmarks[{index}]"):
            name, aggregate = _name(row, names)
            if aggregate not in (None, "mean", "median", "stddev"):
                continue
            failed = json_flag(row.get("error_occurred")) or json_flag(row.get("skipped"))
            time = None if failed else _time(row)
            timing = file.timing(_case(name), place, host=context.get("host_name"))
            if aggregate:
                repetitions = json_number(row.get("repetitions"), "repetitions")
                aggregates[timing.case, timing.machine] |= {aggregate: time, "repetitions": repetitions}
            else:
                message = row.get("error_message") or row.get("skip_message") or "it has no time"
                timing.add_sample(time, ascii(str(message)[:150])[1:-1])
                timing.crashed |= json_flag(row.get("error_occurred"))
    for key, figures in aggregates.items():
        _summarize(file.timings[key[0], key[1]], figures)
    return file


def _name(row: dict[str, Any], names: set[str]) -> tuple[str, str | None]:
    """The benchmark's full name, and which aggregate the row is, if any."""
    if not isinstance(row.get("name"), str):
        raise ValueError("name is missing")
    name = row["name"].strip()
    old = _OLD_AGGREGATE.fullmatch(name)
    if "run_type" in row:
        if str(row["run_type"]).strip().lower() != "aggregate":
            return name, None
        run_name = row.get("run_name") or (old[1] if old else name)
        return str(run_name).strip(), str(row.get("aggregate_name") or (old and old[2])).strip()
    # A mean never comes without a standard deviation, so a benchmark may be named `reduce_mean`.
    if old and (f"{old[1]}_stddev" in names or old[2] in ("BigO", "RMS")):
        return old[1], old[2]
    return name, None


def _time(row: dict[str, Any]) -> float | None:
    if "real_time" not in row:
        raise ValueError("real_time is missing")
    unit = parse_unit(str(row.get("time_unit", "ns")))
    if unit is None or unit.name != NANOSECONDS:
        raise ValueError(f"time_unit ({row['time_unit']!r:.20}) should be ns, us, ms or s")
    time = json_number(row["real_time"], "real_time")
    return time and usable(time * unit.scale)


def _case(name: str) -> Case:
    """Split `Fixture/copy/4096/threads:2/manual_time` into the benchmark, its axes and its clock."""
    first, *segments = name.split("/")
    words, clocks, axes, position = [first], [], {}, 0
    for segment in segments:
        argument = _ARGUMENT.fullmatch(segment)
        if segment in _CLOCKS:
            clocks.append(segment)
        elif not argument:
            words.append(segment)
        elif not argument[1] or argument[1] in axes:
            axes[f"arg{position}"], position = argument[2], position + 1
        elif argument[1] not in _SETTINGS:
            axes[argument[1]] = argument[2]
    protocol = " ".join(["Google Benchmark", *clocks])
    return Case(required_label("/".join(words), "name"), sorted_axes(axes.items()), protocol)


def _summarize(timing: Timing, figures: dict[str, Any]) -> None:
    """Aggregates stand for a benchmark whose repetitions were not written."""
    count = figures["repetitions"]
    samples = int(count) if count and 1 <= count < 2**53 else None
    if figures.get("median"):
        timing.reported = Summary(figures["median"], "median", samples, figures.get("stddev"))
    elif figures.get("mean"):
        timing.reported = Summary(figures["mean"], "mean", samples, figures.get("stddev"))
    elif not timing.samples:
        timing.failure = timing.failure or "it has no time"
