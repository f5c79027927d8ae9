"""Dates and times in any spelling that is not ambiguous."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache, partial
from typing import Any

_EXAMPLE = "write it as 2026-07-17T20:37:27Z"
_LONGEST = 100
# Hours east of UTC. CST, IST, BST and AST are left out: each names several zones.
_ZONES = {"UTC": 0, "GMT": 0, "UT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"JST": 9, "KST": 9, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_YEAR_FIRST = re.compile(r"\b\d{4}([-/. ]\d\d?[-/. ]\d|\d{4})")
# Spellings that dateutil would misread or refuse, and what replaces each.
_RESPELLED = {
    r"(UTC|GMT) *(?=[+-]\d)": " ",  # People and JavaScript mean east by GMT+2. POSIX means west.
    r"((?: |:\d\d)[+-]\d\d:?\d\d) (\(.*\)|[A-Z]{3,5})$": r"\1",  # An offset needs no zone's name.
    r"(?<=\d)_(?=\d)": " ",
    # A time as file names have it. Its minutes would be taken for an offset.
    r"(?<=\d{4}-\d\d-\d\d)[ T-](\d\d)-(\d\d)-(\d\d)": r" \1:\2:\3",
    r"(?<=\d{4}-\d\d-\d\d)[ T-](\d\d)-(\d\d)": r" \1:\2",
}


class _UnknownZoneError(Exception):
    pass


def zoned_time(value: Any) -> datetime:
    """Parse a date and time, with its zone if it has one. 22/05/2026 can be read; 01/02/2026 cannot."""
    with suppress(ValueError, TypeError, OverflowError):
        # Unix time, in seconds or milliseconds, from 2001 to 2096.
        if 1e9 <= (number := float(value)) < 4e9 or 1e12 <= number < 4e12:
            return datetime.fromtimestamp(number / 1000 if number >= 1e12 else number, UTC)
    if isinstance(value, str) and len(value) <= _LONGEST and (time := _unambiguous(value)):
        return time
    raise ValueError(f"is not a date that can be read without guessing; {_EXAMPLE}")


def utc_time(value: Any) -> datetime:
    """`zoned_time` converted to naive UTC. A time with no zone is taken as UTC."""
    time = value if isinstance(value, datetime) else zoned_time(value)
    try:
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    except OverflowError:
        raise ValueError("is out of range") from None


@lru_cache(maxsize=256)
def _unambiguous(value: str) -> datetime | None:
    """Parse it twice, with opposite day order and defaults. If the two disagree it is ambiguous: None."""
    from dateutil import parser

    text = " ".join(value.upper().split())
    for spelling, plain in _RESPELLED.items():
        text = re.sub(spelling, plain, text)
    parse = partial(parser.parse, text, tzinfos=_zone)
    any_order = not _YEAR_FIRST.search(text)
    try:
        one = parse(default=datetime(2000, 1, 1))
        other = parse(default=datetime(2004, 3, 17), dayfirst=any_order, yearfirst=any_order)
    except _UnknownZoneError as zone:
        raise ValueError(f"has the unknown or ambiguous time zone {zone}; {_EXAMPLE}") from None
    except (ValueError, ArithmeticError):
        return None
    return one if one == other else None


def _zone(name: str | None, offset_s: int | None) -> timezone | None:
    if name is None:
        return None if offset_s is None else timezone(timedelta(seconds=offset_s))
    if name not in _ZONES or offset_s:
        raise _UnknownZoneError(f"{name} with an offset" if offset_s else name)
    return timezone(timedelta(hours=_ZONES[name]))
