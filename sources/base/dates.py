"""Dates and times in any spelling that is not ambiguous."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

_YEAR_FIRST = re.compile(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)\b")
_YEAR_LAST = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4})\b,?")
_TWELVE_HOUR = re.compile(r"\b(\d\d?)(:\d\d(?::[\d.]+)?)\s*([AP])M")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y")


def zoned_time(value: Any) -> datetime:
    """Parse a date and time, with its zone if it has one. 22/05/2026 can be read; 01/02/2026 cannot."""
    if isinstance(value, str):
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            if time := _other_spelling(value):
                return time
    with suppress(ValueError, TypeError, OverflowError):
        # Unix time, in seconds or milliseconds, from 2001 on.
        if 1e9 <= (seconds := float(value)) < 1e13:
            return datetime.fromtimestamp(seconds / 1000 if seconds >= 1e12 else seconds, UTC)
    raise ValueError("is not a date that can be read without guessing; write it as 2026-07-17T20:37:27Z")


def utc_time(value: Any) -> datetime:
    """The same in UTC with no zone attached, which is how a time that names no zone is read."""
    time = zoned_time(value)
    try:
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    except OverflowError:
        raise ValueError("is out of range") from None


def _other_spelling(value: str) -> datetime | None:
    from email.utils import parsedate_to_datetime

    text = re.sub(r"\s*(UTC|GMT|Z)$", "+00:00", " ".join(value.upper().split()))
    text = _TWELVE_HOUR.sub(lambda m: f"{int(m[1]) % 12 + 12 * (m[3] == 'P')}{m[2]}", text)
    if date := _YEAR_LAST.match(text):
        day, month = sorted((int(date[1]), int(date[3])), reverse=True)
        if day <= 12 and day != month:
            return None
        text = f"{date[4]}-{month}-{day}{text[date.end() :]}"
    if date := _YEAR_FIRST.match(text):
        iso = "{}-{:0>2}-{:0>2}".format(*date.groups()) + text[date.end() :]
        with suppress(ValueError):
            return datetime.fromisoformat(re.sub(r"(?<=[ T])(\d:)", r"0\1", iso))
    for spelling in _NAMED_MONTHS:
        for clock in ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f"):
            with suppress(ValueError):
                return datetime.strptime(text, spelling + clock)
    with suppress(ValueError):
        return parsedate_to_datetime(value)
    return None
