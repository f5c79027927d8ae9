"""The CSV of Triton's `perf_report`: the x columns, and then a column for each provider.

A value is whatever the user's function returned. The header gives its unit, except in older versions.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from ..base.delimited import NO_VALUE, NUMBER, Numbers, Table, find_table, read_table
from ..base.reading import Document, UnreadableError
from . import cells, columns, fields
from .timing import Case, Options, TimingFile
from .units import OptionError, Unit, given_unit, parse_unit

PROTOCOL = "triton perf_report"
_HEADING = re.compile(r"(.+?) ?\(((?:[^()]|\([^()]*\))*)\)")
_NAMED_TRITON = re.compile(r"triton", re.IGNORECASE)
# `perf_report` prints a size with six decimals, which users' own scripts rarely do.
_SIZE = re.compile(r"\d+[.,]0{6}")
_FRACTION = re.compile(
    r".|(.*_)?(p|prob\w*|dropout|sparsity|density|ratio|rate|frac\w*|scale|alpha|beta|eps)"
)

_Providers = dict[int, tuple[str, Unit]]


def sniff(document: Document) -> bool:
    """True only for a file that no other tool is likely to have written."""
    return document.head is None and find_table(document.start, _is_surely_header) is not None


def fits(document: Document) -> bool:
    """True if it can be read as Triton's, as most tables of numbers can."""
    return document.head is None and find_table(document.start, _is_header) is not None


def could_be(document: Document) -> bool:
    """True if it fits, and no heading says that it holds several measurements rather than providers."""
    if (table := find_table(document.start, _is_header)) is None:
        return False
    units = _units(table.header)
    names = _names(table.header)
    # A lone column of values may be named for what it measures.
    if len(units) < 2:
        del names[max(units, default=-1)]
    return len({unit for _, unit in units.values()}) < 2 and not any(map(columns.is_measurement, names))


def read(content: bytes, options: Options) -> TimingFile:
    file = TimingFile(options, named_after_file=True)
    table = read_table(content, _is_header, "x columns and then providers, above a row of numbers,")
    rows = [row for _, row in table.rows()]
    chosen = [columns.find(table.header, name, "--axis-column") for name in options.get("axis_columns") or ()]
    providers = {n: provider for n, provider in _units(table.header).items() if n not in chosen}
    values = providers or range(1, len(table.header))
    numbers = Numbers((row[n] for row in rows for n in values if n < len(row)), table.delimiter)
    if not providers:
        providers = _without_units(table, chosen or _x_columns(table, rows, numbers), options)
    elif (given := options.get("unit")) and any(unit != given_unit(given) for _, unit in providers.values()):
        file.note(f"--unit {given} was ignored, as the header gives the unit.")
    if len(set(providers.values())) < len(providers):
        raise UnreadableError("two of its columns have the same heading. Rename one")
    rest = [n for n, key in enumerate(table.keys) if key and n not in providers]
    # A later column such as `Triton (MB)` is neither an axis nor a time or rate.
    x = chosen or [n for n in rest if n < min(providers) or not _heading(table.header[n])]
    axes = {n: table.keys[n] for n in x}
    if len(set(axes.values())) < len(axes):
        axes = {n: table.header[n] for n in axes}
    file.axes = [table.header[n] for n in axes]
    if others := [table.header[n] for n in rest if n not in axes]:
        file.note(f"Left out, as their unit is not a time or a rate: {', '.join(others)}.")

    benchmark, samples = (
        fields.required_label(options.get("benchmark"), "the file's name"),
        cells.Samples(numbers),
    )
    spelled = {
        n: cells.spellings(["", *(row[n] for row in rows if n < len(row))], axes[n], numbers) for n in axes
    }
    for line, row in table.rows():
        with file.rejecting(f"line {line}"):
            row = table.padded(row)
            if not (point := fields.sorted_axes((name, spelled[n][row[n]]) for n, name in axes.items())):
                raise ValueError("its x columns are blank")
            for n, (provider, unit) in providers.items():
                with file.rejecting(place := f"line {line}, {provider}"):
                    value = samples.read(row[n], table.header[n], unit)
                    name = fields.required_label(provider, "a provider")
                    case = Case(benchmark, point, PROTOCOL, unit.name, implementation=name)
                    samples.add(file.timing(case, place), value)
    samples.finish()
    if table.delimiter == ";" and (doubt := numbers.ambiguous(cell for row in rows for cell in row[-1:])):
        file.note(f"Took the mark in numbers such as {doubt} as a decimal mark.")
    return file


def _is_header(row: Sequence[str], following: Sequence[str]) -> bool:
    if len(row) < 2 or not all(row[1:]) or NUMBER.fullmatch(row[-1]) or not 1 < len(following) <= len(row):
        return False
    if units := _units(row):
        values = [following[n] for n in units if n < len(following) and following[n]]
        return any(map(NUMBER.fullmatch, values or following[:1]))
    return bool(NUMBER.fullmatch(following[-1])) and not any(map(NUMBER.fullmatch, row))


def _is_surely_header(row: Sequence[str], following: Sequence[str]) -> bool:
    if not _is_header(row, following):
        return False
    units = _units(row)
    if any(map(columns.is_measurement, _names(row))):
        return False
    sizes = [cell for n, cell in enumerate(following) if n not in units]
    if not units:
        # Every cell is printed alike, so a size has decimals too.
        decimals = {
            len(re.sub(r"^-?\d+", "", cell))
            for cell in following[not row[0] :]
            if not NO_VALUE.fullmatch(cell)
        }
        is_named = any(map(_NAMED_TRITON.search, row[1:]))
        return len(decimals) == 1 and (
            any(map(_SIZE.fullmatch, sizes[:-1])) or (is_named and 0 not in decimals)
        )
    # Triton's provider columns are adjacent, and all have the same unit.
    first, last = min(units), max(units)
    if (
        len({unit for _, unit in units.values()}) > 1
        or last - first >= len(units)
        or 0 < first <= last < len(row) - 1
    ):
        return False
    return any(map(_SIZE.fullmatch, sizes)) or any(_NAMED_TRITON.search(name) for name, _ in units.values())


def _units(header: Sequence[str]) -> _Providers:
    """The provider and unit of each column whose heading has both. At least one column is an axis."""
    units = {n: (m[1], unit) for n, m in enumerate(map(_heading, header)) if m and (unit := parse_unit(m[2]))}
    if len(units) == len(header):
        del units[0]
    return units


def _names(header: Sequence[str]) -> list[str]:
    """The headings without their units."""
    units = _units(header)
    return [units[n][0] if n in units else name for n, name in enumerate(header)]


def _heading(name: str) -> re.Match[str] | None:
    return _HEADING.fullmatch(name.replace("\uff08", "(").replace("\uff09", ")"))


def _x_columns(table: Table, rows: Sequence[Sequence[str]], numbers: Numbers) -> list[int]:
    """The first column, and those after it that hold only text or whole numbers. Refuses if in doubt."""
    header, start, last = table.header, int(not table.header[0]), len(table.header) - 1
    points = [
        [cells.axis(row[n] if n < len(row) else "", "", numbers) for row in rows] for n in range(last + 1)
    ]
    decimals = [max(map(_decimals, column), default=0) for column in points]

    def is_provider(n: int) -> bool:
        has_failure = any(point.lower() in ("", "nan", "inf") for point in points[n])
        return bool(_HEADING.fullmatch(header[n]) or _NAMED_TRITON.search(header[n]) or has_failure)

    first = next((n for n in range(start + 1, last) if decimals[n] or is_provider(n)), last)
    # A column of fractions may be an x if they are round or evenly spaced, if rows repeat without it,
    # or if it has a name such as `dropout`.
    is_round = decimals[first] + 2 <= max(decimals[first:]) and decimals[first] <= 3
    rows_repeat = len(set(zip(*points[start:first], strict=True))) < len(rows)
    if (
        first < last
        and not is_provider(first)
        and (
            is_round
            or _is_evenly_spaced(points[first])
            or rows_repeat
            or _FRACTION.fullmatch(table.keys[first])
        )
    ):
        raise OptionError(
            f"its column {header[first]} could be an x or a provider. Name each x with --axis-column, "
            f"as in --axis-column {header[start]}"
        )
    return list(range(start, first))


def _is_evenly_spaced(points: Sequence[str]) -> bool:
    """As `linspace` makes them, to the six decimals that Triton prints."""
    values = [float(point) for point in points if re.fullmatch(r"-?\d+(\.\d+)?", point)]
    steps = [b - a for a, b in pairwise(values)]
    # Three or four times may be evenly spaced by chance, on a timer's ticks.
    return len(values) == len(points) > 4 and max(steps) - min(steps) < 2.5e-6 < abs(steps[0])


def _decimals(point: str) -> int:
    is_number = re.fullmatch(r"-?\d+\.\d+(e-\d+)?|-?\de-\d+", point)
    return len(f"{float(point):.9f}".rstrip("0").partition(".")[2]) if is_number else 0


def _without_units(table: Table, x: Sequence[int], options: Options) -> _Providers:
    if not options.get("unit"):
        raise OptionError(
            f"it looks like Triton's CSV, with the axes {', '.join(table.header[n] for n in x)}, "
            "but its header names no time or rate. Add --unit, such as --unit ms or --unit GB/s"
        )
    names = {n: name for n, name in enumerate(table.header) if name and n not in x}
    if not names:
        raise OptionError("--axis-column names all of its columns. Leave out the providers'")
    labels = {match and match[2] for match in map(_HEADING.fullmatch, names.values())}
    if len(labels) == 1 and None not in labels:
        names = {n: _HEADING.sub(r"\1", name) for n, name in names.items()}
    return {n: (name, given_unit(options["unit"])) for n, name in names.items()}
