"""The plain table: CSV, TSV or JSON Lines with a `name` and a time. Any other column is an axis."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from ...warehouse.model.dtypes import precision
from ..base.delimited import Numbers, column_key, find_table, read_table
from ..base.reading import REPEATED, Document, UnreadableError, records, tidy, utf8
from . import cells
from .timing import Case, Options, Timing, TimingFile, label, number_text, required_label, sorted_axes, usable
from .units import NANOSECONDS, Unit, UnitError, given_unit, parse_unit

PROTOCOL = "table"
_TIMES = ("time_ns", "time_us", "time_ms", "time_s", "time")
_NOT_AXES = {"name", "implementation", "gpu", "host", "dtype", "commit", *_TIMES}
# pandas' name for an index that it read back.
_INDEX = re.compile(r"unnamed_\d+|")
_WITH_UNIT = re.compile(r"(.*\d) ?([nuµμm]?s)")

Record = dict[str, Any]


def sniff(document: Document) -> bool:
    if document.head is None:
        return find_table(document.start, _is_header) is not None
    first = next(iter(document.head), None) if isinstance(document.head, list) else document.head
    return isinstance(first, dict) and _is_header(list(first)) and dict not in map(type, first.values())


def read(content: bytes, options: Options) -> TimingFile:
    file, text = TimingFile(options), utf8(content)
    rows: Iterable[tuple[str, Callable[[], Record]]]
    if re.match(rb"\s*(\[\s*)?\{", text):
        numbers = Numbers(["0.5"])
        rows = ((place, partial(_json_record, parse)) for place, parse in records(text))
    else:
        table = read_table(text, _is_header, "`name` and a time such as `time_us`")
        keys = table.keys
        if repeated := next((key for key in keys if key and keys.count(key) > 1), None):
            raise UnreadableError(f"it has two columns named {repeated!r}. Rename one")
        column = keys.index(_time_column(keys))
        times = (_without_unit(row[column]) for _, row in table.rows() if len(row) > column)
        numbers = Numbers(times, table.delimiter)
        rows = ((f"line {line}", partial(table.record, row)) for line, row in table.rows())
    known: dict[tuple[Any, ...], Timing] = {}
    for place, record in rows:
        with file.rejecting(place):
            _add(record(), place, numbers, file, known)
    _drop_total(file)
    file.axes = sorted({name for case, _ in file.timings for name, _ in case.axes})
    cells.note_guess(file, numbers)
    return file


def _is_header(row: Sequence[str], _: Sequence[str] = ()) -> bool:
    keys = set(map(column_key, row))
    return "name" in keys and not keys.isdisjoint(_TIMES)


def _json_record(parse: Callable[[], Any]) -> Record:
    if not isinstance(raw := parse(), dict):
        raise ValueError("it should be an object with a name and a time")
    record: Record = {}
    for name, value in raw.items():
        if value is REPEATED or (key := _key(name)) in record:
            raise ValueError(f"{name} is given twice; keep one")
        record[key] = (
            [_cell(item) for item in value] if key in _TIMES and type(value) is list else _cell(value)
        )
    return record


_key = cache(column_key)


def _cell(value: Any) -> str:
    """A JSON value as the CSV of the same table would hold it."""
    if isinstance(value, float):
        return number_text(value)
    if value is None or isinstance(value, str):
        return tidy(value) or ""
    return json.dumps(value, default=lambda _: None)


def _time_column(keys: Iterable[str]) -> str:
    match [key for key in keys if key in _TIMES]:
        case [column]:
            return column
        case []:
            raise ValueError(f"it has no time. Give one of {', '.join(_TIMES)}")
        case columns:
            raise UnreadableError(f"it has the times {' and '.join(columns)}. Keep one")


def _without_unit(cell: str) -> str:
    return match[1] if (match := _WITH_UNIT.fullmatch(cell)) else cell


def _unit(column: str, cell: str, file: TimingFile) -> Unit:
    own = match[2] if (match := _WITH_UNIT.fullmatch(cell)) else column.removeprefix("time").lstrip("_")
    given = file.options.get("unit")
    if own and (unit := _parsed(own)):
        if given and _parsed(given) != unit:
            file.note(f"--unit {given} was ignored, as the file says {own}.")
        return unit
    if not given:
        raise UnitError("its column `time` has no unit. Add --unit, such as --unit us")
    if (unit := given_unit(given)).name != NANOSECONDS:
        raise UnitError(f"its column `time` cannot be in {given}. Give --unit ns, us, ms or s")
    return unit


_parsed = cache(parse_unit)


def _add(
    record: Record, place: str, numbers: Numbers, file: TimingFile, known: dict[tuple[Any, ...], Timing]
) -> None:
    column = _time_column(record)
    samples = list(_samples(record.pop(column), column, numbers, file))
    # Most rows are further samples of a case that was worked out already.
    if (key := tuple(record.items())) not in known:
        known[key] = _timing(record, place, numbers, file)
    for sample, cell in samples:
        known[key].add_sample(sample, cells.failure(cell))


def _timing(record: Record, place: str, numbers: Numbers, file: TimingFile) -> Timing:
    axes = [key for key in record if key not in _NOT_AXES and not _INDEX.fullmatch(key)]
    dtype = label(record.get("dtype"), "dtype")
    case = Case(
        required_label(record.get("name"), "name"),
        sorted_axes((key, cells.axis(record[key], key, numbers)) for key in axes),
        PROTOCOL,
        dtype=dtype and precision(dtype),
        implementation=label(record.get("implementation"), "implementation"),
    )
    if commit := label(record.get("commit"), "commit"):
        if commit != (file.commit or commit):
            raise ValueError(f"its commit is not {file.commit}, as above. Put each commit in its own file")
        file.commit = commit
    return file.timing(case, place, record.get("gpu"), record.get("host"))


def _samples(
    given: str | list[str], column: str, numbers: Numbers, file: TimingFile
) -> Iterator[tuple[float | None, str]]:
    for cell in [given] if isinstance(given, str) else given or [""]:
        value = cells.value(_without_unit(cell), column, numbers)
        yield value and usable(value * _unit(column, cell, file).scale), cell


def _drop_total(file: TimingFile) -> None:
    """A spreadsheet's last row may be named Total, and sum the others."""
    if len(file.timings) < 3:
        return
    *others, last = file.timings.values()
    total = sum(sample for timing in others for sample in timing.samples)
    if last.case.benchmark.lower() == "total" and math.isclose(sum(last.samples), total, rel_tol=1e-3):
        del file.timings[last.case, last.machine]
        file.note(f"Left out {last.place}, which is the total of the others.")
