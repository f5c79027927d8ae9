"""Validating one field of a timing file. These are not pydantic models, as `check` must start quickly."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from ..base.dates import utc_time, zoned_time
from ..base.reading import UnreadableError, parse_file, tidy

MAX_LABEL = 200
MAX_NAME = 20_000
"""Templated kernels' names run to thousands of characters."""
MAX_AXES = 50
_LARGEST = 1e15
_SMALLEST = 1e-9


def usable(value: float | None) -> float | None:
    """`value` if it is a positive number, else None. Raises ValueError if it cannot be a time or a rate."""
    if value is None or not 0 < value < math.inf:
        return None
    if not _SMALLEST <= value <= _LARGEST:
        raise ValueError(f"its value ({value:g}, in nanoseconds if a time) is out of range. Check the unit")
    return value


def label(value: Any, what: str, limit: int = MAX_LABEL) -> str | None:
    """Text that names something, tidied. None if it is blank."""
    if value is None:
        return None
    if not isinstance(value, str | int | float):
        raise ValueError(f"{what} should be text, given once")
    text: str | None = tidy(str(value))
    if text and (len(text) > limit or re.search("[\ud800-\udfff\0]", text)):
        raise ValueError(f"{what} should be valid text of at most {limit:,} characters")
    return text


def required_label(value: Any, what: str, limit: int = MAX_NAME) -> str:
    if (text := label(value, what, limit)) is None:
        raise ValueError(f"{what} is missing")
    return text


def number_text(value: float) -> str:
    """One spelling for a number on an axis: 1024.0 is `1024`."""
    return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(value)


def sorted_axes(axes: Iterable[tuple[str, Any]]) -> tuple[tuple[str, str], ...]:
    """Axes as a `Case` holds them, without the blank ones."""
    texts = [
        (required_label(name, "an axis's name", MAX_LABEL), label(value, name, MAX_NAME))
        for name, value in axes
    ]
    if len(texts) > MAX_AXES:
        raise ValueError(f"it has more than the limit of {MAX_AXES} axes")
    return tuple(sorted((name, text) for name, text in texts if text is not None))


def sample_count(value: float | None) -> int | None:
    return int(value) if value and 1 <= value < 2**53 else None


def deviation(value: float | None, scale: float) -> float | None:
    """A reported standard deviation, scaled. Harnesses write infinity or NaN where they have none."""
    return value * scale if value is not None and 0 <= value * scale < _LARGEST else None


def number(value: Any, what: str) -> float | None:
    """A number that JSON holds as itself or as text. None for null."""
    if not isinstance(value, bool):
        with suppress(TypeError, ValueError):
            return None if value is None else float(value)
    raise ValueError(f"{what} ({value!r:.40}) should be a number")


def objects(value: Any, what: str) -> list[dict[str, Any]]:
    """A list of objects. nvbench writes an empty one as null."""
    if value is not None and not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        raise ValueError(f"{what} should be a list of objects")
    return value or []


def flag(value: Any) -> bool:
    return str(value).lower() in ("true", "1")


def section(value: Any) -> dict[str, Any]:
    """An optional JSON object. Anything else counts as an empty one."""
    return value if isinstance(value, dict) else {}


def observed_at(value: Any) -> datetime | None:
    """None for a date with no zone: that is the user's local time, so the instant is unknown."""
    with suppress(ValueError):
        if zoned_time(value).tzinfo:
            return utc_time(value)
    return None


def harness_json(content: bytes, option: str) -> dict[str, Any]:
    """The whole of a harness's JSON file. `option` is what makes the harness write one."""
    if not (whole := section(parse_file(content))).get("benchmarks"):
        raise UnreadableError(f"it has no `benchmarks`. Write it with {option}")
    return whole
