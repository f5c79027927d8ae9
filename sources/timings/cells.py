"""Reading a cell of a table as a measured value, or as a point on an axis."""

import re

from ..base.delimited import Numbers
from .timing import TimingFile, number_text

_NO_VALUE = re.compile(
    r"|[-–—?]+|[+-]?(nan|inf(inity)?)|#?n/?a|none|null|oom|fail(ed)?|error|skip(ped)?|timeout"
)
# On these axes `128,128` is two sizes, and not one number.
_LISTS = re.compile(r"shape|dims|tile|block|grid|stride|version")


def value(cell: str, column: str, numbers: Numbers) -> float | None:
    """The number in a cell. None if the cell says that nothing was measured."""
    if _NO_VALUE.fullmatch(cell.lower()):
        return None
    if (number := numbers.read(cell)) is None:
        raise ValueError(f"{column} ({cell!r:.40}) should be a number, or blank if the benchmark failed")
    return number


def failure(cell: str) -> str:
    return f"its value is {cell or 'blank'}"


def axis(cell: str, column: str, numbers: Numbers) -> str:
    """One spelling for an axis's value, however a spreadsheet formatted it."""
    if cell.lower() in ("true", "false"):
        return cell.lower()
    if (cell.isascii() and cell.isdecimal()) or (
        _LISTS.search(column) and not re.fullmatch(r"\d+[.,]0+", cell)
    ):
        return cell
    try:
        number = numbers.read(cell)
    except ValueError:
        return cell.replace(",", "")  # Sizes are whole, so 1,024 is 1024.
    return cell if number is None else number_text(number)


def note_guess(file: TimingFile, numbers: Numbers) -> None:
    if numbers.guessed:
        file.note(f"Took the point in numbers such as {numbers.guessed} as a decimal point.")
