"""Units of time and of rates."""

import re
import unicodedata
from typing import NamedTuple

NANOSECONDS = "ns"
_TIMES = {
    1.0: "ns nsec nsecond nanosecond",
    1e3: "us usec usecond microsecond",
    1e6: "ms msec msecond millisecond",
    1e9: "s sec second",
}
_SCALE_OF = {name: scale for scale, names in _TIMES.items() for name in names.split()}
_OPERATIONS = re.compile(r"([kmgtp]?)(flop|op)(?:s|/s|s/s)?")
_PER_SECOND = re.compile(r"(.{1,30}?)(?: ?/ ?| per )s(?:ec(?:ond)?)?|([kmgt]i?b)ps", re.IGNORECASE)


class OptionError(ValueError):
    """An option that the file needs is missing or wrong. It fails the whole file, not one row."""


class Unit(NamedTuple):
    name: str
    """`ns` for any time, else a rate such as `GB/s`."""
    scale: float = 1.0
    """What a value is multiplied by."""

    def __str__(self) -> str:
        return _TIMES[self.scale].split()[0] if self.name == NANOSECONDS else self.name


def parse_unit(text: str) -> Unit | None:
    """The unit in `us`, `GB/s`, `TFLOPS` or `Time (ms)`. None if it is neither a time nor a rate."""
    text = unicodedata.normalize("NFKC", text).replace("μ", "u").strip()
    if inner := re.search(r"[(\[]([^()\[\]]+)[)\]]$", text):
        return parse_unit(inner[1])
    lower = text.lower()
    if scale := _SCALE_OF.get(lower) or (len(lower) > 3 and _SCALE_OF.get(lower.removesuffix("s"))):
        return Unit(NANOSECONDS, scale)
    if (operations := _OPERATIONS.fullmatch(lower)) and lower not in ("op", "flop"):
        return Unit(f"{operations[1]}{operations[2]}/s".upper().replace("/S", "/s"))
    if rate := _PER_SECOND.fullmatch(text):
        what = (rate[1] or rate[2]).split()[-1]
        # `Gb` is bits, but `gb` usually means bytes.
        is_bytes = re.fullmatch("[kmgt]i?b", what)
        return Unit(f"{what.upper().replace('I', 'i') if is_bytes else what}/s")
    words = re.split(r"[ _,]+", text)
    return parse_unit(words[-1]) if len(words) > 1 else None


def given_unit(text: str) -> Unit:
    if (unit := parse_unit(text)) is None:
        raise OptionError(
            f"--unit {text} is neither a time (ns, us, ms, s) nor a rate such as GB/s or TFLOP/s"
        )
    return unit
