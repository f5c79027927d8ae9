"""The CSV of Triton's `perf_report`: the x columns, and then a column for each provider.

A value is whatever the user's function returned. The header gives its unit, except in older versions.
"""

import re
from collections.abc import Sequence

from ..base.delimited import Numbers, Table, column_key, find_table, read_table
from ..base.reading import Document, UnreadableError
from . import cells
from .timing import Case, Options, TimingFile, required_label, sorted_axes, usable
from .units import Unit, given_unit, parse_unit

PROTOCOL = "triton perf_report"
_HEADING = re.compile(r"(.+?) ?\(((?:[^()]|\([^()]*\))*)\)")
_NUMBER = re.compile(r"['+-]?[\d.,][\d.,'’ ]*(e[+-]?\d+)?|nan|inf", re.IGNORECASE)


def sniff(document: Document) -> bool:
    return document.head is None and find_table(document.start, _is_header) is not None


def doubt(document: Document, unit: str | None) -> str | None:
    """Any table of numbers looks like Triton's older CSV."""
    table = find_table(document.start, _is_header)
    if table and not unit and not _units(table.header):
        return "a table of numbers with no unit; if it is Triton's, add --unit"
    return None


def read(content: bytes, options: Options) -> TimingFile:
    file = TimingFile(options)
    table = read_table(content, _is_header, "x columns and then providers, above a row of numbers,")
    rows = [row for _, row in table.rows()]
    providers = _units(table.header)
    values = providers or range(1, len(table.header))
    numbers = Numbers((row[n] for row in rows for n in values if n < len(row)), table.delimiter)
    if not providers:
        providers = _without_units(table, rows, numbers, options)
    elif (given := options.get("unit")) and any(unit != given_unit(given) for _, unit in providers.values()):
        file.note(f"--unit {given} was ignored, as the header gives the unit.")
    if len(set(providers.values())) < len(providers):
        raise UnreadableError("two of its columns have the same heading. Rename one")
    # A later column such as `Triton (MB)` is a value that cannot be ranked, and no axis.
    others = [
        n
        for n, name in enumerate(table.header)
        if n > min(providers) and n not in providers and _heading(name)
    ]
    axes = {n: key for n, key in enumerate(table.keys) if key and n not in providers and n not in others}
    if len(set(axes.values())) < len(axes):
        axes = {n: table.header[n] for n in axes}
    file.axes = [table.header[n] for n in axes]
    if others:
        names = ", ".join(table.header[n] for n in others)
        file.note(f"Left out, as their unit is not a time or a rate: {names}.")

    benchmark = required_label(options.get("benchmark"), "the file's name")
    for line, row in table.rows():
        with file.rejecting(f"line {line}"):
            row = table.padded(row)
            point = sorted_axes((name, cells.axis(row[n], name, numbers)) for n, name in axes.items())
            if not point:
                raise ValueError("its x columns are blank")
            for n, (provider, unit) in providers.items():
                with file.rejecting(place := f"line {line}, {provider}"):
                    value = cells.value(row[n], table.header[n], numbers)
                    value = usable(value and value * unit.scale)
                    case = Case(
                        benchmark,
                        point,
                        PROTOCOL,
                        unit.name,
                        implementation=required_label(provider, "a provider"),
                    )
                    file.timing(case, place).add_sample(value, cells.failure(row[n]))
    cells.note_guess(file, numbers)
    return file


def _is_header(row: Sequence[str], following: Sequence[str]) -> bool:
    if not all(row[1:]) or _NUMBER.fullmatch(row[-1]) or not 1 < len(following) <= len(row):
        return False
    if any(re.fullmatch(r"name|time_[num]?s", column_key(name)) for name in row):
        return False  # A plain table, or one that lacks a column.
    if units := _units(row):
        values = [following[n] for n in units if n < len(following) and following[n]]
        return any(map(_NUMBER.fullmatch, values or following[:1]))
    is_numeric = [bool(_NUMBER.fullmatch(cell)) for cell in following]
    return is_numeric[0] and is_numeric[-1] and not any(map(_NUMBER.fullmatch, row))


def _units(header: Sequence[str]) -> dict[int, tuple[str, Unit]]:
    """The provider and unit of each column whose heading has both. At least one column is an axis."""
    units = {n: (m[1], unit) for n, m in enumerate(map(_heading, header)) if m and (unit := parse_unit(m[2]))}
    if len(units) == len(header):
        del units[0]
    return units


def _heading(name: str) -> re.Match[str] | None:
    return _HEADING.fullmatch(name.replace("\uff08", "(").replace("\uff09", ")"))


def _without_units(
    table: Table, rows: Sequence[Sequence[str]], numbers: Numbers, options: Options
) -> dict[int, tuple[str, Unit]]:
    """The providers are the last column, and those from the first that holds a fraction."""

    def holds_fraction(column: int) -> bool:
        points = (cells.axis(row[column], "", numbers) for row in rows if len(row) > column)
        return any(re.fullmatch(r"\d+\.\d+(e-\d+)?|\de-\d+", point) for point in points)

    start, last = 1 + (not table.header[0]), len(table.header) - 1
    first = next((column for column in range(start, last) if holds_fraction(column)), last)
    # `Triton (Speed)` is a provider, whatever its values.
    first = next((n for n in range(start, first) if _HEADING.fullmatch(table.header[n])), first)
    if not options.get("unit"):
        raise UnreadableError(
            f"it looks like Triton's CSV, with the axes {', '.join(filter(None, table.header[:first]))}, "
            "but its header names no time or rate. Add --unit, such as --unit ms or --unit GB/s"
        )
    names = table.header[first:]
    labels = {match and match[2] for match in map(_HEADING.fullmatch, names)}
    if len(labels) == 1 and None not in labels:
        names = [_HEADING.sub(r"\1", name) for name in names]
    return {n: (name, given_unit(options["unit"])) for n, name in enumerate(names, first)}
