"""Reading CSV and TSV as scripts and spreadsheets save them, and the numbers in them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from .reading import UnreadableError, table_text, tidy

MAX_COLUMNS = 1000
_LINES_BEFORE_HEADER = 50
_DELIMITERS = ",;\t|"
_GROUP_MARKS = re.compile(r"(?<=\d)[ '’_](?=\d{3}(?!\d))")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}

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
        """The line and cells of each row, less blank rows, comments, and a header that is repeated."""
        for line, cells in _rows(self._text, self.delimiter):
            if line > self._header_line and cells != self.header and not cells[0].startswith(("#", "```")):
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


def column_key(name: str) -> str:
    """`Time (µs)`, `time us` and `TIME_US` are all `time_us`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).lower().replace("μ", "u")).strip("_")


def has_columns(*keys: str) -> IsHeader:
    return lambda row, _: set(keys) <= set(map(column_key, row))


def find_table(content: bytes, is_header: IsHeader) -> Table | None:
    """The table whose header is among the file's first lines. The header also tells the delimiter."""
    text = table_text(content)
    for delimiter in _DELIMITERS:
        try:
            first = list(islice(_rows(text[: 2**16], delimiter), _LINES_BEFORE_HEADER))
        except UnreadableError:
            continue
        for (line, row), (_, following) in zip(first, [*first[1:], (0, [])], strict=False):
            if 1 < len(row) <= MAX_COLUMNS and is_header(row, following):
                return Table(row, delimiter, text, line)
    return None


def read_table(content: bytes, is_header: IsHeader, expected: str) -> Table:
    """`find_table`, for a file that must have one. `expected` describes its header."""
    if (table := find_table(content, is_header)) is None:
        raise UnreadableError(f"it has no header with {expected} in its first {_LINES_BEFORE_HEADER} lines")
    return table


class Numbers:
    """Reads the numbers of one file, whose decimal mark is told from those that fit only one."""

    def __init__(self, cells: Iterable[str], delimiter: str = ",") -> None:
        self.guessed: str | None = None
        """A number such as 1.234 that was read with a decimal point, though the file's style is not known."""
        self._delimiter, votes = delimiter, dict.fromkeys(_NUMBER, 0)
        for text in map(_plain, cells):
            if len(marks := [mark for mark in _NUMBER if _NUMBER[mark].fullmatch(text)]) == 1:
                votes[marks[0]] += 1
        self._mark = (
            max(votes, key=votes.__getitem__) if min(votes.values()) == 0 < max(votes.values()) else None
        )

    def read(self, cell: str) -> float | None:
        """The number in a cell, or None if it holds none. Raises ValueError if it could be two."""
        text = _plain(cell)
        marks = [mark for mark in _NUMBER if _NUMBER[mark].fullmatch(text)]
        if not marks:
            return None
        mark = self._mark if self._mark in marks else marks[0]
        if not self._mark and _EITHER.fullmatch(text):
            if "," in text and self._delimiter != ";":
                raise ValueError(
                    f"{cell!r} could be {text.replace(',', '')} or {text.replace(',', '.')}. "
                    "Write numbers with a decimal point and no thousands separator"
                )
            mark = "," if "," in text else "."
            if mark == "." and self._delimiter == ";":
                self.guessed = cell
        return float(text.replace("," if mark == "." else ".", "").replace(",", "."))


def _plain(cell: str) -> str:
    # An apostrophe or `="…"` is how a spreadsheet marks a number as text.
    text = unicodedata.normalize("NFKC", cell).removeprefix("'").removeprefix("=").strip('"')
    text = text.replace("\N{MINUS SIGN}", "-")
    return _GROUP_MARKS.sub("", text) if len(text) <= 50 else ""


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            # DOS ends a file with Ctrl-Z, and joined files hold a byte-order mark each.
            cells = [tidy(cell.strip("\x1a\ufeff\u200b")) or "" for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise UnreadableError(
            f"it is not CSV at line {reader.line_num} ({error}). Check its quotes"
        ) from None
