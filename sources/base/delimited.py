"""Reading CSV and TSV as scripts and spreadsheets save them, and the numbers in them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import islice, pairwise

from .reading import HEAD_BYTES, UnreadableError, table_text, tidy

MAX_COLUMNS = 1000
_LINES_BEFORE_HEADER = 50
_DELIMITERS = ",;\t|"
_GROUP_MARKS = re.compile(r"(?<=\d)[ '’_](?=\d{3}(?!\d))")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
NUMBER = re.compile(r"['+-]?[\d.,][\d.,'’ ]*(e[+-]?\d+)?|nan|inf", re.IGNORECASE)
"""What looks like a number, in any style."""
NO_VALUE = re.compile(
    r"|[-–—?]+|[+-]?(nan|inf(inity)?)|#?n/?a|none|null|oom|fail(ed)?|error|skip(ped)?|timeout", re.IGNORECASE
)
"""How scripts say that nothing was measured."""

IsHeader = Callable[[Sequence[str], Sequence[str]], bool]
"""Given a row and the next, says whether the first is the header."""


@dataclass(frozen=True)
class Table:
    header: list[str]
    delimiter: str
    _text: str
    _header_line: int

    @cached_property
    def keys(self) -> list[str]:
        return [column_key(name) for name in self.header]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line and cells of each row, without blank rows, comments or repeated headers."""
        for line, cells in _rows(self._text, self.delimiter):
            if line > self._header_line and cells != self.header and not _is_comment(cells):
                yield line, cells

    def record(self, cells: Sequence[str]) -> dict[str, str]:
        """A row by the `keys` of its columns. One with no heading, such as pandas' index, is left out."""
        return {key: cell for key, cell in zip(self.keys, self.padded(cells), strict=True) if key}

    def padded(self, cells: Sequence[str]) -> list[str]:
        """A cell for each column. Raises ValueError if there are more."""
        if len(cells) > len(self.header):
            raise ValueError(
                f"it has {len(cells)} cells, and the header has {len(self.header)}. "
                f"Put a cell that holds {self.delimiter!r} in quotes"
            )
        return [*cells, *[""] * (len(self.header) - len(cells))]


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """`Time (µs)`, `time us` and `TIME_US` are all `time_us`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).lower().replace("μ", "u")).strip("_")


def has_columns(*patterns: str) -> IsHeader:
    return lambda row, _: (
        len(row) >= len(patterns)
        and all(any(re.fullmatch(p, column_key(name)) for name in row) for p in patterns)
    )


def find_table(content: bytes, is_header: IsHeader) -> Table | None:
    """The table whose header is among the file's first lines. The header also gives the delimiter.

    This is our own code because CSV sniffers guess from counts of delimiters, which a title or log lines
    above the header mislead. We know which columns to look for.
    """
    # Every format sniffs the same head, so that is cached. A whole file is too large to cache.
    text, starts = (_cached_starts if len(content) <= HEAD_BYTES else _starts)(content)
    for delimiter, first in starts.items():
        for (line, row), (_, following) in pairwise([*first, (0, [])]):
            # A table may have one column, but only if nothing stands above it.
            is_lone = line == 1 and delimiter == _DELIMITERS[-1] and not set(row[0]) & set(_DELIMITERS)
            if (len(row) > 1 or is_lone) and len(row) <= MAX_COLUMNS and is_header(row, following):
                return Table(row, delimiter if len(row) > 1 else ",", text, line)
    return None


def read_table(content: bytes, is_header: IsHeader, expected: str) -> Table:
    """`find_table`, for a file that must have one. `expected` describes its header."""
    if (table := find_table(content, is_header)) is None:
        raise UnreadableError(f"it has no header with {expected} in its first {_LINES_BEFORE_HEADER} lines")
    return table


class Numbers:
    """Reads one file's numbers. Its decimal mark is inferred from unambiguous cells, such as 0,25."""

    def __init__(self, cells: Iterable[str], delimiter: str = ",") -> None:
        self._delimiter, votes = delimiter, dict.fromkeys(_NUMBER, 0)
        for text in map(_plain, cells):
            if len(marks := [mark for mark in _NUMBER if _NUMBER[mark].fullmatch(text)]) == 1:
                votes[marks[0]] += 1
        self._mark = (
            max(votes, key=votes.__getitem__) if min(votes.values()) == 0 < max(votes.values()) else None
        )

    def ambiguous(self, cells: Iterable[str]) -> str | None:
        """A cell such as 1.234, if no number showed which mark is the decimal one."""
        return (
            None if self._mark else min((c for c in cells if _AMBIGUOUS.fullmatch(_plain(c))), default=None)
        )

    def read(self, cell: str) -> float | None:
        """The number in a cell, or None if it holds none. Raises ValueError if it could be two."""
        return None if (text := self.plain(cell)) is None else float(text)

    def plain(self, cell: str) -> str | None:
        """`read`, as the text that `float` takes. It keeps the digits that the cell shows."""
        text = _plain(cell)
        marks = [mark for mark in _NUMBER if _NUMBER[mark].fullmatch(text)]
        if not marks:
            return None
        mark = self._mark if self._mark in marks else marks[0]
        if not self._mark and _AMBIGUOUS.fullmatch(text):
            if "," in text and self._delimiter != ";":
                raise ValueError(
                    f"{cell!r} could be {text.replace(',', '')} or {text.replace(',', '.')}. "
                    "Write numbers with a decimal point and no thousands separator"
                )
            mark = "," if "," in text else "."
        return text.replace("," if mark == "." else ".", "").replace(",", ".")


def _plain(cell: str) -> str:
    if len(cell) <= 50 and cell.isascii() and cell.replace(".", "").isdecimal():
        return cell
    # An apostrophe or `="…"` is how a spreadsheet marks a number as text.
    text = unicodedata.normalize("NFKC", cell).removeprefix("'").removeprefix("=").strip('"')
    text = text.replace("\N{MINUS SIGN}", "-")
    return _GROUP_MARKS.sub("", text) if len(text) <= 50 else ""


def _is_comment(cells: Sequence[str]) -> bool:
    """A row that starts with `#` is a comment, unless another of its cells holds a value."""
    if not cells[0].startswith(("#", "```")) or re.match(r"#\d", cells[0]):
        return False
    return not any(cell and (NUMBER.match(cell) or NO_VALUE.fullmatch(cell)) for cell in cells[1:])


def _starts(content: bytes) -> tuple[str, dict[str, list[tuple[int, list[str]]]]]:
    """The text, and its first rows split by each possible delimiter."""
    text = table_text(content)
    return text, {delimiter: list(_first_rows(text, delimiter)) for delimiter in _DELIMITERS}


_cached_starts = lru_cache(maxsize=1)(_starts)


def _first_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows up to the first error. `Table.rows` reports that error later."""
    with suppress(UnreadableError):
        yield from islice(_rows(text[: 2**16], delimiter, strict=False), _LINES_BEFORE_HEADER)


def _rows(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(f"{text}\n", newline=None).readlines()
    read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    reader, start = read(lines), 0
    try:
        for row in reader:
            # csv lets an open quote swallow the lines below. Its strict mode also refuses harmless
            # padding, so use it only on a row that spans lines.
            if strict and row and (reader.line_num > start + 1 or row[-1].endswith("\n")):
                list(read(lines[start : reader.line_num], strict=True))
            start = reader.line_num
            # DOS ends a file with Ctrl-Z, and joined files hold a byte-order mark each.
            cells = [tidy(cell.strip("\x1a\ufeff\u200b")) or "" for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise UnreadableError(
            f"it is not CSV at line {start + 1} ({error}). Look there for a quote that is not closed"
        ) from None
