"""Reading a cell of a table as a measured value, or as a point on an axis."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..base.delimited import NO_VALUE, Numbers
from . import fields
from .timing import Timing
from .units import Unit

# On these axes `128,128` is two sizes, and not one number.
_LISTS = re.compile(r"shape|dims|tile|block|grid|stride|version")
_VERSIONS = re.compile(r"(.*_)?(ver|release|cuda|cudnn|rocm|driver|python|(py)?torch|triton|gcc|clang|nvcc)")
_DIGITS = re.compile(r"[+-]?\d*(?:\.(\d*))?(?:[eE]([+-]?\d+))?")
# A 0.00 counts as a rounded time only if another value is within this many rounding steps of zero.
_NEAR_ZERO = 100


class Value(NamedTuple):
    cell: str
    unit: Unit
    sample: float | None = None
    """In nanoseconds or the rate's unit. None if the cell holds no positive number."""
    step: float | None = None
    """Its rounding step: 0.01 for 1.25, in the sample's unit."""
    may_be_rounded_zero: bool = False


class Samples:
    """Makes samples of a file's measured cells, and works out how the file rounds them."""

    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        self._added: dict[int, tuple[Timing, list[Value]]] = {}

    def read(self, cell: str, column: str, unit: Unit) -> Value:
        if NO_VALUE.fullmatch(cell):
            return Value(cell, unit)
        if (text := self._numbers.plain(cell)) is None or not (digits := _DIGITS.fullmatch(text)):
            raise ValueError(f"{column} ({cell!r:.40}) should be a number, or blank if the benchmark failed")
        decimals, exponent, number = len(digits[1] or ""), digits[2], float(text)
        # `1e-05` is how an exact number is printed at its shortest.
        step = 0.0 if exponent and not decimals else float(f"1e{int(exponent or 0) - decimals}") * unit.scale
        return Value(cell, unit, fields.usable(number * unit.scale), step, number == 0 and decimals > 0)

    def add(self, timing: Timing, value: Value) -> None:
        self._added.setdefault(id(timing), (timing, []))[1].append(value)

    def finish(self) -> None:
        """Give each timing its samples. Writers drop trailing zeros, so the file's rounding is its finest."""
        by_unit = defaultdict(list)
        for _, values in self._added.values():
            for value in values:
                by_unit[value.unit].append(value)
        steps, rounds_to_zero = {}, {}
        for unit, values in by_unit.items():
            steps[unit] = min((v.step for v in values if v.step is not None), default=0.0)
            rounds_to_zero[unit] = any(v.sample and v.sample < _NEAR_ZERO * steps[unit] for v in values)
        for timing, values in self._added.values():
            timing.rounding, zeros = max(steps[value.unit] for value in values), 0
            for value in values:
                if value.may_be_rounded_zero and rounds_to_zero[value.unit]:
                    zeros += 1
                else:
                    timing.add_sample(value.sample, f"its value is {value.cell or 'blank'}")
            if zeros > len(timing.samples):
                timing.samples, timing.rounded_to_zero = [], True
            else:
                # Use the midpoint of the values that round to zero. Dropping them would raise the median.
                timing.samples += [timing.rounding / 4] * zeros


def spellings(cells: Iterable[str], column: str, numbers: Numbers) -> dict[str, str]:
    """One spelling for each value of an axis. 12.10 stays as it is in a column that also has 12.1."""
    spelled = {cell: axis(cell, column, numbers) for cell in set(cells)}
    written = {cell.replace(",", ".") for cell in spelled}
    for cell, text in spelled.items():
        own = cell.replace(",", ".")
        if "." in text and own != text == own.rstrip("0") and sum(w.rstrip("0") == text for w in written) > 1:
            spelled[cell] = own
    return spelled


def axis(cell: str, column: str, numbers: Numbers) -> str:
    """One spelling for an axis's value, however a spreadsheet formatted it."""
    if cell.lower() in ("true", "false"):
        return cell.lower()
    if (cell.isascii() and cell.isdecimal()) or (
        _LISTS.search(column) and not re.fullmatch(r"\d+[.,]0+", cell)
    ):
        return cell
    if _VERSIONS.fullmatch(column) and re.fullmatch(r"\d+[.,][1-9]0", cell):
        return cell.replace(",", ".")
    try:
        number = numbers.read(cell)
    except ValueError:
        return cell.replace(",", "")  # Sizes are whole, so 1,024 is 1024.
    return cell if number is None else fields.number_text(number)
