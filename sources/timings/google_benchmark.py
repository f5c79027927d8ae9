"""Google Benchmark's `--benchmark_format=json`. The repetitions of a benchmark are its samples."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

from ..base.reading import Document
from . import fields
from .timing import Case, Options, Summary, Timing, TimingFile
from .units import NANOSECONDS, parse_unit

ID, TITLE = "google-benchmark", "Google Benchmark results (JSON)"
_OLD_AGGREGATE = re.compile(r"(.+)_(mean|median|stddev|cv|BigO|RMS)")
_CLOCKS = ("manual_time", "real_time", "process_time")
# How long a benchmark ran does not change what it timed.
_SETTINGS = frozenset(["repeats", "iterations", "min_time", "min_warmup_time"])
_ARGUMENT = re.compile(r"(?:([\w ]+):)?(-?\d[\d.]*[kMGs]?)")


class _Row(NamedTuple):
    place: str
    aggregate: str | None
    values: dict[str, Any]


class _Instance(NamedTuple):
    """One benchmark with one set of arguments."""

    name: str
    rows: list[_Row]


def sniff(document: Document) -> bool:
    return document.has("context", "benchmarks") and isinstance(document.head["benchmarks"], list)


def read(content: bytes, options: Options) -> TimingFile:
    whole = fields.harness_json(content, "--benchmark_format=json")
    context = fields.section(whole.get("context"))
    file = TimingFile(options, observed_at=fields.observed_at(context.get("date")))

    host, conditions = context.get("host_name"), _conditions(context)
    instances = _instances(file, fields.objects(whole["benchmarks"], "benchmarks"))
    cases = {}
    for instance in instances:
        with file.rejecting(instance.rows[0].place):
            cases[instance.name] = _case(instance.name, _settings(instance))
    shared = Counter(cases.values())
    for instance in instances:
        if (case := cases.get(instance.name)) is None:
            continue
        with file.rejecting(instance.rows[0].place):
            # If two benchmarks differ only in a setting such as `min_time`, keep it as an axis.
            case = file.numbered(_case(instance.name, ()) if shared[case] > 1 else case)
            if timing := _add(file, instance, case, host):
                timing.conditions = conditions | _thread_counting(instance, context)
    return file


def _instances(file: TimingFile, rows: list[dict[str, Any]]) -> list[_Instance]:
    """The rows of each benchmark. Several may have one name."""
    names = {str(row.get("name")).strip() for row in rows}
    instances: list[_Instance] = []
    latest: dict[tuple[str, ...], _Instance] = {}
    for index, values in enumerate(rows):
        with file.rejecting(place := f"benchmarks[{index}]"):
            name, aggregate = _name(values, names)
            if aggregate not in (None, "mean", "median", "stddev"):
                continue
            row = _Row(place, aggregate, values)
            key = (name, str(values.get("family_index")), str(values.get("per_family_instance_index")))
            if key not in latest or _starts_again(latest[key], row):
                latest[key] = _Instance(name, [])
                instances.append(latest[key])
            latest[key].rows.append(row)
    return instances


def _starts_again(instance: _Instance, row: _Row) -> bool:
    """True if `row` starts a second benchmark of the same name. Older files show that only by row order."""
    if row.aggregate:
        return any(earlier.aggregate == row.aggregate for earlier in instance.rows[-3:])
    if "family_index" in row.values:
        return False
    first, last = instance.rows[0], instance.rows[-1]
    return (
        bool(last.aggregate)
        or row.values.get("repetition_index") == first.values.get("repetition_index") == 0
    )


def _add(file: TimingFile, instance: _Instance, case: Case, host: Any) -> Timing | None:
    timing, aggregates, count = None, {}, None
    for place, aggregate, row in instance.rows:
        with file.rejecting(place):
            crashed, skipped = fields.flag(row.get("error_occurred")), fields.flag(row.get("skipped"))
            time = None if crashed or skipped else _time(row)
            timing = timing or file.timing(case, place, host=host)
            if aggregate:
                aggregates[aggregate], count = time, fields.number(row.get("repetitions"), "repetitions")
            elif time:
                timing.samples.append(time)
            else:
                message = row.get("error_message") or row.get("skip_message") or "it has no time"
                why = ascii(str(message)[:150])[1:-1]
                timing.add_failure(why, skipped=skipped and not crashed, crashed=crashed)
    if timing and aggregates:
        _summarize(timing, aggregates, fields.sample_count(count))
    return timing


def _conditions(context: dict[str, Any]) -> dict[str, str]:
    """`mhz_per_cpu` is left out: it is a reading, which drifts on one machine."""
    caches = [
        f"L{cache.get('level')} {cache.get('type')} {size / 1024:g} KiB"
        for cache in fields.objects(context.get("caches"), "caches")
        if (size := fields.number(cache.get("size"), "a cache's size"))
    ]
    cores = fields.number(context.get("num_cpus"), "num_cpus")
    conditions = {
        "CPU": f"{cores:g} cores" if cores else None,
        "CPU caches": fields.label(", ".join(caches)[: fields.MAX_LABEL], "caches"),
        "build type": fields.label(context.get("library_build_type"), "library_build_type"),
    }
    return {name: text.lower() if name == "build type" else text for name, text in conditions.items() if text}


def _threads(instance: _Instance) -> float:
    named = re.search(r"/threads:(\d+)$", instance.name)
    return fields.number(instance.rows[0].values.get("threads", named and named[1]), "threads") or 1


def _thread_counting(instance: _Instance, context: dict[str, Any]) -> dict[str, str]:
    if _threads(instance) <= 1:
        return {}
    # Files older than 1.8.4 name no version.
    version = tuple(map(int, re.findall(r"\d{1,9}", str(context.get("library_version")))[:2]))
    if version >= (1, 9):
        return {"threads' time": "not divided (Google Benchmark 1.9 or later)"}
    return {"threads' time": "divided by their number (Google Benchmark before 1.9)"}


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
    time = fields.number(row["real_time"], "real_time")
    return time and fields.usable(time * unit.scale)


def _settings(instance: _Instance) -> Collection[str]:
    """The name's parts that are settings. `iterations:N` is a user's argument if it did not run N times."""
    fixed = re.findall(r"/iterations:(\d{1,18})\b", instance.name)
    for _, aggregate, row in instance.rows if fixed else ():
        ran = fields.number(row.get("iterations"), "iterations")
        if ran and not aggregate and ran != int(fixed[-1]) * _threads(instance):
            return _SETTINGS - {"iterations"}
    return _SETTINGS


def _case(name: str, settings: Collection[str]) -> Case:
    """Split `Fixture/copy/4096/threads:2/manual_time` into the benchmark, its axes and its clock."""
    first, *segments = name.split("/")
    # Settings follow the arguments, and each is given once.
    tail = []
    while segments and (key := segments[-1].partition(":")[0]) in (*settings, *_CLOCKS, "threads"):
        if key in settings and ":" in segments[-1]:
            settings = set(settings) - {key}
            segments.pop()
        else:
            tail.append(segments.pop())
    words, clocks, axes, position = [first], [], {}, 0
    for segment in [*segments, *reversed(tail)]:
        argument = _ARGUMENT.fullmatch(segment)
        if segment in _CLOCKS:
            clocks.append(segment)
        elif not argument:
            words.append(segment)
        elif not argument[1] or argument[1] in axes:
            axes[f"arg{position}"], position = argument[2], position + 1
        else:
            axes[argument[1]] = argument[2]
    protocol = " ".join(["Google Benchmark", *clocks])
    return Case(fields.required_label("/".join(words), "name"), fields.sorted_axes(axes.items()), protocol)


def _summarize(timing: Timing, figures: dict[str, float | None], samples: int | None) -> None:
    """Keep the median or mean, which is used if the file has no single repetitions."""
    if median := figures.get("median"):
        timing.reported = Summary(median, "median", samples, figures.get("stddev"))
    elif mean := figures.get("mean"):
        timing.reported = Summary(mean, "mean", samples, figures.get("stddev"))
    elif not timing.samples and not timing.failure:
        timing.add_failure("it has no time")
