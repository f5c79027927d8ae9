"""Any table with a column of times: CSV, TSV or JSON Lines. A column that measures nothing is an axis."""

import math
import re
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from ...warehouse.model.dtypes import precision
from ..base.delimited import NO_VALUE, NUMBER, Numbers, column_key, find_table, read_table
from ..base.reading import Document, UnreadableError, utf8
from . import cells, columns, fields
from .table_rows import Grid, json_cell, json_samples, of_csv, of_json
from .timing import Case, Options, Timing, TimingFile, numbered_models
from .units import NANOSECONDS, OptionError, Unit, given_unit, parse_unit

PROTOCOL = "table"
_TIMES = ("time_ns", "time_us", "time_ms", "time_s", "time")
_LABELS = ("implementation", "gpu", "host", "dtype", "commit")
# pandas' name for an index that it read back.
_INDEX = re.compile(r"unnamed_\d+|")
_CARD = re.compile(r"(device|card)|(gpu|device|card)_(id|index|idx|number)")
_OUTCOME = re.compile(r"status|(is_)?correct|correctness|passed|success")
_WORKED = re.compile(r"ok|pass(ed)?|success|correct|done|true|yes", re.IGNORECASE)
_NOT_CHECKED = re.compile(r"|-|n/?a|nan|none", re.IGNORECASE)
_FAILED = re.compile(
    r"fail.*|.*error.*|crash(ed)?|oom|timeout|incorrect|wrong|mismatch|false|no", re.IGNORECASE
)
_WITH_UNIT = re.compile(r"(.*\d) ?([nuµμm]?s)")


class _Layout(NamedTuple):
    """What each column is, by its number."""

    times: list[int]
    """One, unless JSON records give their times in different units."""
    labels: dict[str, int]
    axes: dict[str, int]
    measurements: list[int]
    outcomes: list[int]
    """Columns such as `status`, which say whether a row's benchmark worked."""


def sniff(document: Document, time_column: str | None = None) -> bool:
    if document.head is None:
        return find_table(document.start, partial(_is_header, time_column)) is not None
    first = next(iter(document.head), None) if isinstance(document.head, list) else document.head
    if not isinstance(first, dict) or dict in map(type, first.values()):
        return False
    # One object with a duration in it is more often a run's settings than a table.
    is_table = first is not document.head or b"\n{" in document.start.strip()
    values = [json_samples(json_cell(value))[0] for value in first.values()]
    return _is_header(time_column, list(first), values if is_table else [])


def has_time_column(document: Document, options: Options) -> bool:
    """True if it is a table with the column that `--time-column` names."""
    return bool(options.get("time_column")) and sniff(document, options["time_column"])


def has_one_time(document: Document) -> bool:
    table = find_table(document.start, partial(_is_header, None))
    return table is not None and len(_plain_times(table.header)) == 1


def read(content: bytes, options: Options) -> TimingFile:
    file, text = TimingFile(options), utf8(content)
    grid = of_json(text) if re.match(rb"\s*(\[\s*)?\{", text) else _csv_grid(text, options)
    layout = _layout(grid, file)
    numbers = _numbers(grid, layout, file)
    axes = {key: (n, cells.spellings(grid.cells(n), key, numbers)) for key, n in layout.axes.items()}
    samples = cells.Samples(numbers)
    named_by = [*layout.labels.values(), *layout.axes.values()]

    # Most rows are further samples of a case that was worked out already.
    known: dict[tuple[str, ...], Timing] = {}

    unit_of = cache(partial(_unit, file))

    def value(heading: str, cell: str) -> cells.Value:
        number = _without_unit(cell)
        if NO_VALUE.fullmatch(cell) and not (options.get("unit") or columns.unit(heading)):
            return cells.Value(cell, Unit(NANOSECONDS))  # The other cells may carry the unit.
        return samples.read(number, heading, unit_of(heading, cell[len(number) :].strip()))

    for place, row in grid.rows:
        with file.rejecting(place):
            if isinstance(row, ValueError):
                raise row
            column = _time_of(row, layout, grid)
            given = [row[column]] if grid.delimiter else json_samples(row[column])
            values = [value(grid.header[column], cell) for cell in given]
            if (key := tuple(row[n] for n in named_by)) not in known:
                labels = {name: row[n] for name, n in layout.labels.items()}
                point = [(name, spelled[row[n] or ""]) for name, (n, spelled) in axes.items()]
                known[key] = _timing(labels, point, values[0].unit, place, file)
            if failed := [n for n in layout.outcomes if _says_failed(row[n] or "")]:
                said = row[failed[0]]
                why = f"its column {grid.header[failed[0]]} says {said:.100}"
                known[key].add_failure(why, skipped=said.lower().startswith("skip"))
            else:
                for one in values:
                    samples.add(known[key], one)
    samples.finish()
    _drop_total(file)
    file.axes = sorted({name for case, _ in file.timings for name, _ in case.axes})
    return file


def _is_header(time_column: str | None, row: Sequence[str], following: Sequence[str]) -> bool:
    if time_column:
        return column_key(time_column) in map(column_key, row)
    if _standard_times(row) and "name" in map(column_key, row):
        return True
    # A title may end in a unit too, but has no numbers in the row below it.
    if not (times := _plain_times(row)) or len(following) > len(row) or any(map(NUMBER.fullmatch, row)):
        return False
    failed = any(following[n] and NO_VALUE.fullmatch(following[n]) for n in times if n < len(following))
    return failed or any(NUMBER.fullmatch(_without_unit(cell)) for cell in following)


def _standard_times(header: Sequence[str]) -> list[int]:
    return [n for n, heading in enumerate(header) if column_key(heading) in _TIMES and "%" not in heading]


def _plain_times(header: Sequence[str]) -> list[int]:
    """A column such as `time_us` is the time, whatever else was measured."""
    return _standard_times(header) or [n for n, heading in enumerate(header) if columns.is_time(heading)]


def _csv_grid(text: bytes, options: Options) -> Grid:
    wanted = options.get("time_column")
    # If the chosen column is not there, the header is still needed, to list those that are.
    table = (find_table(text, partial(_is_header, wanted)) if wanted else None) or read_table(
        text, partial(_is_header, None), f"the column {wanted}" if wanted else "a time such as `time_us`"
    )
    return of_csv(table)


def _layout(grid: Grid, file: TimingFile) -> _Layout:
    options, keys = file.options, list(map(column_key, grid.header))
    times = _time_columns(grid, options)
    labels = {key: n for n, key in enumerate(keys) if key in ("name", *_LABELS) and n not in times}
    if wanted := options.get("name_column"):
        name = columns.find(grid.header, wanted, "--name-column")
        labels = {key: n for key, n in labels.items() if n != name} | {"name": name}
    file.named_after_file = "name" not in labels
    free = [
        n for n, key in enumerate(keys) if n not in (*times, *labels.values()) and not _INDEX.fullmatch(key)
    ]
    outcomes = [n for n in free if _is_outcome(keys[n], grid.cells(n))]
    free = [n for n in free if n not in outcomes]
    # Check the cells too: a column named `std` may hold `c++17`.
    measurements = [
        n for n in free if columns.is_measurement(grid.header[n]) and all(map(_is_value, grid.cells(n)))
    ]
    if chosen := options.get("axis_columns"):
        named = [columns.find(grid.header, name, "--axis-column") for name in chosen]
        axes = [n for n in free if n in named]
    else:
        axes = [
            n
            for n in free
            if n not in measurements
            and not columns.is_date(grid.header[n])
            and not columns.is_sample_number(grid.header[n], grid.cells(n))
            and not columns.is_revision(grid.header[n], grid.cells(n))
            and not _is_needless_card_number(grid, n, labels.get("gpu"), options)
        ]
    if others := [grid.header[n] for n in free if n not in axes]:
        file.note(f"Not taken as axes: {', '.join(others)}. --axis-column chooses the axes.")
    measurements = [n for n in measurements if n not in axes]
    return _Layout(times, labels, {keys[n]: n for n in axes}, measurements, outcomes)


def _is_outcome(key: str, cells: set[str]) -> bool:
    return bool(_OUTCOME.fullmatch(key)) and any(_WORKED.fullmatch(c) or _FAILED.fullmatch(c) for c in cells)


def _says_failed(outcome: str) -> bool:
    return not (_WORKED.fullmatch(outcome) or _NOT_CHECKED.fullmatch(outcome))


def _time_columns(grid: Grid, options: Options) -> list[int]:
    if wanted := options.get("time_column"):
        return [columns.find(grid.header, wanted, "--time-column")]
    if not (times := _plain_times(grid.header)):
        raise OptionError("it has no time such as `time_us`. Name its column with --time-column")
    if len(times) > 1 and (grid.delimiter or not _standard_times(grid.header)):
        raise _two_times(grid, times)
    return times


def _two_times(grid: Grid, times: Sequence[int]) -> OptionError:
    names = [grid.header[n] for n in times]
    triton = ", or add --as triton if they are Triton's providers" if all("(" in n for n in names) else ""
    return OptionError(f"it has the times {columns.listed(names)}. Choose one with --time-column{triton}")


def _time_of(row: list[Any], layout: _Layout, grid: Grid) -> int:
    match [n for n in layout.times if row[n] is not None]:
        case [column]:
            return column
        case []:
            raise ValueError(f"it has no time. Give it {grid.header[layout.times[0]]}")
        case times:
            raise _two_times(grid, times)


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(_without_unit(cell).rstrip("%x× ")) or NO_VALUE.fullmatch(cell))


def _is_needless_card_number(grid: Grid, column: int, gpu: int | None, options: Options) -> bool:
    if not _CARD.fullmatch(column_key(grid.header[column])):
        return False
    rows = (row for _, row in grid.rows if isinstance(row, list))
    cards = {(row[column] or "", (gpu is not None and row[gpu]) or options.get("gpu")) for row in rows}
    return all(re.fullmatch(r"(cuda:)?\d+", number) for number, _ in cards) and not numbered_models(cards)


def _numbers(grid: Grid, layout: _Layout, file: TimingFile) -> Numbers:
    if grid.delimiter is None:
        return Numbers(["0.5"])
    times = set(map(_without_unit, grid.cells(layout.times[0])))
    numbers = Numbers(times, grid.delimiter)
    if doubt := numbers.ambiguous(times):
        # The other measurements may show the decimal mark.
        numbers = Numbers(times.union(*map(grid.cells, layout.measurements)), grid.delimiter)
        doubt = numbers.ambiguous(times)
    among_whole = any(map(str.isdecimal, times))
    if doubt and (among_whole or grid.delimiter != ","):
        for sizes in map(grid.cells, layout.axes.values()):
            if beside := Numbers(sizes).ambiguous(sizes):
                raise UnreadableError(
                    f"the time {doubt} is ambiguous: with {beside} beside it, its mark could separate "
                    "thousands or decimals. Save it with no thousands separators, or with a fourth decimal"
                )
    if doubt and (among_whole or grid.delimiter == ";") and ("." in doubt or grid.delimiter == ";"):
        file.note(f"Took the mark in numbers such as {doubt} as a decimal mark.")
    return numbers


def _without_unit(cell: str) -> str:
    return match[1] if cell.endswith("s") and (match := _WITH_UNIT.fullmatch(cell)) else cell


def _unit(file: TimingFile, heading: str, in_cell: str) -> Unit:
    given, key = file.options.get("unit"), column_key(heading)
    if unit := parse_unit(in_cell) if in_cell else columns.unit(heading):
        if given and parse_unit(given) != unit:
            file.note(f"--unit {given} was ignored, as the file says {unit}.")
        return unit
    if not given:
        raise OptionError(f"its column `{heading}` has no unit. Add --unit, such as --unit us")
    if (unit := given_unit(given)).name != NANOSECONDS and key == "time":
        raise OptionError(f"its column `time` cannot be in {given}. Give --unit ns, us, ms or s")
    return unit


def _timing(
    labels: dict[str, Any], axes: list[tuple[str, str]], unit: Unit, place: str, file: TimingFile
) -> Timing:
    dtype = fields.label(labels.get("dtype"), "dtype")
    case = Case(
        fields.required_label(labels.get("name", file.options.get("benchmark")), "name"),
        fields.sorted_axes(axes),
        PROTOCOL,
        unit.name,
        dtype=dtype and precision(dtype),
        implementation=fields.label(labels.get("implementation"), "implementation", fields.MAX_NAME),
    )
    if commit := fields.label(labels.get("commit"), "commit"):
        if commit != (file.commit or commit):
            raise ValueError(f"its commit is not {file.commit}, as above. Put each commit in its own file")
        file.commit = commit
    return file.timing(case, place, labels.get("gpu"), labels.get("host"))


def _drop_total(file: TimingFile) -> None:
    """A spreadsheet's last row may be named Total, and sum the others."""
    if len(file.timings) < 3:
        return
    *others, last = file.timings.values()
    total = sum(sample for timing in others for sample in timing.samples)
    names = [text.lower() for text in (last.case.benchmark, *dict(last.case.axes).values())]
    if "total" in names and math.isclose(sum(last.samples), total, rel_tol=1e-3):
        del file.timings[last.case, last.machine]
        file.note(f"Left out {last.place}, which is the total of the others.")
