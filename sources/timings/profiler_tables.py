"""The tables that profilers and harnesses write: one reader, and a description of each tool's columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from ..base.delimited import Numbers, column_key, find_table, has_columns, read_table
from ..base.reading import Document, UnreadableError
from . import cells, columns, fields
from .nvbench import THROTTLED
from .timing import Case, Options, Summary, Timing, TimingFile, numbered_models
from .units import Unit, parse_unit


class Time(NamedTuple):
    column: str
    protocol: str
    statistic: Literal["mean", "median"] | None
    """None if each row is one sample."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    """A tool's table. Columns are given as patterns for their `column_key`."""

    id: str
    title: str
    known_by: tuple[str, ...]
    name: str
    times: tuple[Time, ...]
    """A row's time is the first of these that it has."""
    unit: str = "ns"
    """The column that holds each row's unit, or else the unit of a time whose heading has none."""
    axes: str = ".+"
    axes_are_launch: bool = False
    not_axes: str = ""
    """More columns that are not axes. Measurements, and columns named in other fields, never are."""
    x: tuple[str, str] = ("", "")
    """A column that names an axis, and the one that holds its value."""
    only: tuple[str, str] = ("", "")
    """A column and a pattern. Only the rows that match are read."""
    launch: str = ""
    """The column of a launch's id. Rows with the same id are one sample."""
    count: str = ""
    stdev: str = ""
    noise: str = ""
    """The standard deviation as a share of the time."""
    implementation: str = ""
    gpu: str = ""
    card: str = ""
    compute_capability: str = ""
    outcome: str = ""
    outcomes: Mapping[str, Literal["skipped", "crashed", "incorrect", "unverified"]] = field(
        default_factory=dict
    )
    crashes_are_skips: bool = False
    two_decimals: bool = False
    """It prints two decimals or none, so three digits after a mark are thousands."""


NVBENCH_CSV = Tool(
    id="nvbench-csv",
    title="nvbench results (--csv)",
    known_by=("benchmark", "device", "device_name", "skipped|gpu_time_sec"),
    name="benchmark",
    times=(
        Time("gpu_time_sec", "nvbench cold", "mean"),
        Time("batch_gpu_sec", "nvbench batch", "mean"),
        Time("cpu_time_sec", "nvbench CPU only", "mean"),
    ),
    # The axes of a later benchmark follow the measurements of an earlier one.
    not_axes=r".*_(pow2|sec|bytes)|batch_samples|(.*_)?noise|bwutil|hbwpeak|(load|store)eff|l\dhitrate|clock_.*",
    count="samples",
    noise="noise",
    gpu="device_name",
    card="device",
    outcome="skipped",
    outcomes={"yes": "skipped"},
    crashes_are_skips=True,
)
CUTLASS = Tool(
    id="cutlass",
    title="CUTLASS profiler (CSV)",
    known_by=("provider", "operation_?kind", "operation", "disposition"),
    name="operation",
    times=(Time("runtime", "CUTLASS profiler", "mean"),),
    unit="ms",
    not_axes=r"problem|operation_?kind|status|bytes|runtime_\d+",
    implementation="provider",
    outcome="disposition",
    outcomes={
        "incorrect": "incorrect",
        "failed": "crashed",
        "not_verified": "unverified",
        **dict.fromkeys(("not_run", "not_supported", "invalid_problem"), "skipped"),
    },
)
NSIGHT_SYSTEMS = Tool(
    id="nsight-systems",
    title="Nsight Systems kernel summary (nsys stats, CSV)",
    known_by=("time", r"total_time(_\w+)?", "instances"),
    name="name|kernel_name|operation|range",
    times=(
        Time(r"med(ian)?(_\w+)?", "Nsight-Systems", "median"),
        Time(r"(avg|average)(_\w+)?", "Nsight-Systems mean", "mean"),
    ),
    axes="gridxyz|blockxyz",
    axes_are_launch=True,
    count="instances",
    stdev=r"std_?dev(_\w+)?",
)
NSIGHT_COMPUTE = Tool(
    id="nsight-compute",
    title="Nsight Compute (--csv)",
    known_by=("kernel_name", "metric_name", "metric_unit", "metric_value"),
    name="kernel_name",
    times=(Time("metric_value", "Nsight-Compute, under the profiler's clocks", None),),
    unit="metric_unit",
    axes="grid_size|block_size",
    axes_are_launch=True,
    only=("metric_name", r"duration|gpu_time_duration(_sum|_avg)?"),
    launch="id",
    card="device",
    compute_capability="cc",
    two_decimals=True,
)
LIGER = Tool(
    id="liger",
    title="Liger-Kernel's benchmark data (CSV)",
    known_by=("kernel_name", "kernel_provider", "metric_name"),
    name="kernel_name",
    times=(Time("y_value_50", "Liger-Kernel", "median"),),
    unit="metric_unit",
    axes="kernel_operation_mode|extra_benchmark_config_str",
    x=("x_name", "x_value"),
    only=("metric_name", "speed"),
    implementation="kernel_provider",
    gpu="gpu_name",
)
TOOLS = (NVBENCH_CSV, CUTLASS, NSIGHT_SYSTEMS, NSIGHT_COMPUTE, LIGER)


def sniff(tool: Tool, document: Document) -> bool:
    return document.head is None and find_table(document.start, has_columns(*tool.known_by)) is not None


def read(tool: Tool, content: bytes, options: Options) -> TimingFile:
    return _ToolTable(tool, content, TimingFile(options)).read()


class _ToolTable:
    def __init__(self, tool: Tool, content: bytes, file: TimingFile) -> None:
        self.tool, self.file = tool, file
        self.table = read_table(content, has_columns(*tool.known_by), f"the columns of {tool.title}")
        self.column = cache(self._columns)
        column, wanted = tool.only
        self.rows = [
            (line, row)
            for line, row in self.table.rows()
            if re.fullmatch(wanted, column_key(self.cell(row, column)))
        ]
        self.times = [(time, n) for time in tool.times for n in self.column(time.column)]
        roles = (tool.name, tool.implementation, tool.gpu, tool.card, tool.outcome, tool.not_axes)
        taken = {n for pattern in roles for n in self.column(pattern)}
        # In nvbench, every column between the name and the outcome is an axis, whatever its heading.
        name, outcome = (min(self.column(pattern), default=0) for pattern in (tool.name, tool.outcome))
        self.forward = -1 if tool.outcome and outcome < name else 1
        known_axes = range(name, outcome, self.forward) if tool.outcome else ()
        self.axes = [
            n
            for n in self.column(tool.axes)
            if n not in taken and (n in known_axes or not columns.is_measurement(self.table.header[n]))
        ]
        # A comma inside an axis, as in `128,64`, says nothing of the decimal mark.
        measured = [n for n in range(len(self.table.header)) if n not in self.axes]
        self.numbers = Numbers({_at(row, n) for _, row in self.rows for n in measured}, self.table.delimiter)
        self.samples = cells.Samples(self.numbers)
        self.numbered = numbered_models(map(self.card, (row for _, row in self.rows)))

    def _columns(self, pattern: str) -> list[int]:
        return [n for n, key in enumerate(self.table.keys) if key and re.fullmatch(pattern, key)]

    def cell(self, row: Sequence[str], pattern: str) -> str:
        return next((_at(row, n) for n in self.column(pattern)), "")

    def card(self, row: Sequence[str]) -> tuple[str, str | None]:
        return self.cell(row, self.tool.card), self.cell(row, self.tool.gpu) or self.file.options.get("gpu")

    def read(self) -> TimingFile:
        launches: dict[tuple[str, str], str] = {}
        for line, row in self.rows:
            with self.file.rejecting(place := f"line {line}"):
                # One launch may give its duration under two metrics' names, on lines of their own.
                launch = (self.cell(row, self.tool.launch), self.cell(row, self.tool.name))
                metric = self.cell(row, self.tool.only[0])
                if launches.setdefault(launch, metric) == metric or not launch[0]:
                    self.add(self.table.padded(row), place)
        self.samples.finish()
        if self.tool.only[0] and not self.rows:
            raise UnreadableError(
                f"none of its rows is a time. It needs the metric {self.tool.only[1].partition('|')[0]}"
            )
        return self.file

    def add(self, row: Sequence[str], place: str) -> None:
        tool = self.tool
        # A time with 0 samples is blank. Keep it, and do not fall back to another protocol's time.
        time, column = next(
            ((time, n) for time, n in self.times if row[n] or self.count(row, n) == 0),
            self.times[0] if self.times else (tool.times[0], None),
        )
        value = self.value(row, column, self.unit(row, column))
        count = None if column is None else self.count(row, column)
        stdev = None if column is None or not value.sample else self.stdev(row, column, value.sample)
        timing = self.timing(row, time, value.unit, place)
        said = self.cell(row, tool.outcome)
        outcome = tool.outcomes.get(column_key(said))
        if outcome in ("crashed", "incorrect"):
            timing.add_failure(f"its {tool.outcome} is {said}", crashed=outcome == "crashed")
            timing.incorrect |= outcome == "incorrect"
        elif outcome == "skipped" and not value.sample:
            timing.add_failure("skipped" if said.lower() == "yes" else f"skipped: {said}", skipped=True)
            timing.may_have_crashed = tool.crashes_are_skips
        elif count == 0:
            timing.add_failure(THROTTLED)
            timing.unmeasured = True
        elif not time.statistic:
            self.samples.add(timing, value)
        elif value.sample:
            timing.add_summary(Summary(value.sample, time.statistic, fields.sample_count(count), stdev))
        else:
            timing.add_failure(f"its value is {value.cell or 'blank'}")
        if outcome in ("unverified", "skipped") and value.sample:
            self.file.note("The profiler did not verify some of these kernels' results.")

    def timing(self, row: Sequence[str], time: Time, unit: Unit, place: str) -> Timing:
        tool, header = self.tool, self.table.header
        given = [(header[n], row[n]) for n in self.axes]
        given.append((self.cell(row, tool.x[0]) or "x", self.cell(row, tool.x[1])))
        number, gpu = self.card(row)
        if gpu in self.numbered:
            given.append(("device", number))
        axes = [(name, cells.axis(cell, column_key(name), self.numbers)) for name, cell in given if cell]
        case = Case(
            fields.required_label(self.cell(row, tool.name), "the name"),
            fields.sorted_axes(axes),
            time.protocol,
            unit.name,
            implementation=fields.label(self.cell(row, tool.implementation), "the provider", fields.MAX_NAME),
        )
        timing = self.file.timing(
            self.file.numbered(case, (number, gpu)) if time.statistic else case, place, gpu
        )
        if tool.axes_are_launch:
            timing.launch_axes = tuple(header[n] for n in self.axes)
        if capability := fields.label(self.cell(row, tool.compute_capability), "the compute capability"):
            timing.conditions["compute capability"] = capability.replace(",", ".").removesuffix(".0")
        return timing

    def unit(self, row: Sequence[str], column: int | None) -> Unit:
        in_heading = None if column is None else parse_unit(self.table.header[column])
        text = self.cell(row, self.tool.unit) if self.column(self.tool.unit) else self.tool.unit
        if (unit := in_heading or parse_unit(text)) is None:
            raise ValueError(f"its unit ({text!r:.20}) should be a time, such as ms")
        return unit

    def value(self, row: Sequence[str], column: int | None, unit: Unit) -> cells.Value:
        if column is None:
            return cells.Value("", unit)
        cell = re.sub(r"[.,](?=\d{3}(?![\deE]))", "", row[column]) if self.tool.two_decimals else row[column]
        return self.samples.read(cell, self.table.header[column], unit)

    def count(self, row: Sequence[str], time: int) -> float | None:
        """The time's sample count. Several columns may hold counts: take the nearest before the time."""
        counts = self.column(self.tool.count)[:: self.forward]
        found = [n for n in counts if (time - n) * self.forward > 0] or counts
        digits = re.sub(r"[.,' ](?=\d{3})|x$", "", row[found[-1]]) if found else ""
        return self.numbers.read(digits)

    def stdev(self, row: Sequence[str], time: int, value: float) -> float | None:
        if (n := time + self.forward) in self.column(self.tool.noise):
            cell, scale = row[n], value / (100 if "%" in self.table.header[n] + row[n] else 1)
        else:
            cell, scale = self.cell(row, self.tool.stdev), self.unit(row, time).scale
        return fields.deviation(self.numbers.read(cell.removesuffix("%")), scale)


def _at(row: Sequence[str], column: int) -> str:
    return row[column] if column < len(row) else ""
