"""Values as they are shown: in terminals, Markdown, LaTeX, spreadsheets and JSON."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from datetime import date, time
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import count
from typing import Any

# Controls, and the marks that reorder or break a line.
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_"},
    # Not `\{`: BibTeX counts braces even when they are escaped.
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "µ": r"\textmu{}",
}


def printable(text: str) -> str:
    """Spell out lone surrogates, which file names and JSON can hold and UTF-8 cannot."""
    return text.encode(errors="backslashreplace").decode()


def terminal(text: str, keep: str = "") -> str:
    """Spell out control characters, except those in `keep`."""
    return _UNSEEN.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


def markdown(text: str) -> str:
    # An underscore inside a word does not start emphasis.
    return re.sub(r"[\\`*\[\]<>|&~$!#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", terminal(text))


def markdown_table(names: Sequence[str], rows: Iterable[Iterable[str]], right: Collection[str]) -> str:
    """The columns named in `right` are aligned to the right."""
    header, *body = (f"| {' | '.join(map(markdown, row))} |" for row in (names, *rows))
    return "\n".join([header, f"|{'|'.join('--:' if name in right else '---' for name in names)}|", *body])


def latex(text: str) -> str:
    return terminal(text).translate(str.maketrans(_LATEX))


def spreadsheet(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return ("'" if text.lstrip().startswith(("=", "+", "-", "@")) else "") + terminal(text, keep="\n")


def duration(nanoseconds: float | None, digits: int = 4, *, zeros: bool = False) -> str:
    """A time to so many significant digits, in a unit that suits it. `zeros` keeps trailing zeros."""
    if nanoseconds is None:
        return ""
    # Round in decimal, as the report does. As a float, 39.735 would round down.
    rounded = float(Context(digits, ROUND_HALF_UP).plus(Decimal(nanoseconds)))
    unit, scale = next((u for u in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)) if rounded >= u[1]), ("ns", 1))
    value = rounded / scale
    if value >= 10 ** (digits - 1):
        return f"{nanoseconds / scale:.0f} {unit}"
    return f"{value:{'#' * zeros}.{digits}g} {unit}"


def unique_names(names: Sequence[str]) -> list[str]:
    """Number the repeated names: `a`, `a_1`, `a_2`."""
    keys: list[str] = []
    for name in names:
        numbered = (key for n in count(1) if (key := f"{name}_{n}") not in names and key not in keys)
        keys.append(next(numbered) if name in keys else name)
    return keys


def json_value(value: Any) -> Any:
    """Convert to the types of strict JSON. NaN and infinity become null."""
    if isinstance(value, dict):
        return {str(key): json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(json_value, value))
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    return value if value is None or isinstance(value, int | str) else str(value)
