"""A table's cells as rows of text, whether it came as CSV or as JSON records."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from ..base.delimited import Table, column_key
from ..base.reading import REPEATED, UnreadableError, or_error, records, tidy


class Grid(NamedTuple):
    header: list[str]
    rows: list[tuple[str, list[Any] | ValueError]]
    """The place of each row, and its cells as text. A key that a JSON record lacks is None."""
    delimiter: str | None = None

    def cells(self, column: int) -> set[str]:
        return {row[column] or "" for _, row in self.rows if isinstance(row, list)}


def of_csv(table: Table) -> Grid:
    if repeated := next((key for key in table.keys if key and table.keys.count(key) > 1), None):
        raise UnreadableError(f"it has two columns named {repeated!r}. Rename one")
    rows = [(f"line {line}", or_error(table.padded, row)) for line, row in table.rows()]
    return Grid(table.header, rows, table.delimiter)


def of_json(text: bytes) -> Grid:
    numbers: dict[str, int] = {}
    header: list[str] = []
    key_of = cache(column_key)

    def row_of(parse: Callable[[], Any]) -> list[Any]:
        if not isinstance(raw := parse(), dict):
            raise ValueError("it should be an object with a time")
        row: dict[int, Any] = {}
        for name, value in raw.items():
            if (n := numbers.setdefault(key_of(name), len(header))) == len(header):
                header.append(name)
            if value is REPEATED or n in row:
                raise ValueError(f"{name} is given twice; keep one")
            row[n] = value
        return [json_cell(row[n]) if n in row else None for n in range(len(header))]

    rows = [(place, or_error(row_of, parse)) for place, parse in records(text)]
    for _, row in rows:
        if isinstance(row, list):
            row += [None] * (len(header) - len(row))
    return Grid(header, rows)


def json_cell(value: Any) -> str:
    """A JSON value as the CSV of the same table would hold it."""
    if isinstance(value, float):
        return repr(value)
    if value is None or isinstance(value, str):
        return tidy(value) or ""
    return json.dumps(value, default=lambda _: None)


def json_samples(cell: str) -> list[str]:
    """In JSON, a time may be a list."""
    with suppress(ValueError):
        if cell.startswith("["):
            return [json_cell(item) for item in json.loads(cell)] or [""]
    return [cell]
