"""Validating one row of input: shared field types, rejects that say why, and drift."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NaiveDatetime,
    PlainValidator,
    StringConstraints,
    ValidationError,
)

from ...warehouse.model.sink import Sink
from .reading import REPEATED

_YEAR_FIRST = re.compile(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)\b")
_UNION_LABEL = re.compile(r"datetime|int|constrained-\w+|function-\w+\[.*")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y")


def zoned_time(value: Any) -> datetime:
    """A date and time in any spelling that is not ambiguous, with its zone if it has one."""
    if isinstance(value, str):
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            text = re.sub(r"\s*(UTC|GMT|Z)$", "+00:00", value.strip().upper())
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


def tidy(value: Any) -> Any:
    """One spelling for a label that is compared: composed accents, single spaces, and None if blank."""
    return (
        (" ".join(unicodedata.normalize("NFC", value).split()) or None) if isinstance(value, str) else value
    )


def _not_a_flag(value: Any) -> Any:
    if value is True or value is False:
        raise ValueError("is not a number")
    return value


Instant = Annotated[
    NaiveDatetime | Annotated[datetime, PlainValidator(utc_time)], Field(union_mode="left_to_right")
]
"""pydantic's own parser takes the usual spelling without a call into Python."""
Finite = Annotated[float, Field(allow_inf_nan=False)]
Milliseconds = Annotated[Finite, Field(ge=1e-6, le=1e9), BeforeValidator(_not_a_flag)]
"""From a nanosecond to eleven days."""
Whole = Annotated[int, Field(ge=0, lt=2**53)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Label = Annotated[Name | None, BeforeValidator(tidy)]
Text = Annotated[str, StringConstraints(min_length=0)]
"""The idle constraint makes pydantic refuse lone surrogates, which no UTF-8 file can store."""


class Row(BaseModel):
    """A record of an upstream format. A field that it does not know is drift, not an error."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    unused: ClassVar[str] = ""
    """The names of fields that are known and not needed."""

    @classmethod
    def read(cls, raw: Any, sink: Sink) -> Self:
        if isinstance(raw, dict) and not raw.keys() <= (known := _known_fields(cls)):
            for name in sorted(raw.keys() - known):
                sink.notice("drift", f"{cls.__name__} has the unknown field {name!r}.")
        row: Self = cls.__pydantic_validator__.validate_python(raw)
        return row


@cache
def _known_fields(model: type[Row]) -> frozenset[str]:
    return frozenset([*(f.alias or name for name, f in model.model_fields.items()), *model.unused.split()])


def why(error: ValueError) -> str:
    """An error as one line that names the field and its value."""
    if not isinstance(error, ValidationError):
        return str(error)
    reasons = []
    # Of a union's complaints about one field the last is the most general. Their labels are no names.
    by_field = {
        ".".join(str(step) for step in problem["loc"] if not _UNION_LABEL.fullmatch(str(step))): problem
        for problem in error.errors(include_url=False)
    }
    for field, problem in list(by_field.items())[:3]:
        field, value = field or "the row", problem["input"]
        if value is REPEATED:
            reasons.append(f"{field} is given twice; keep one")
        elif problem["type"] == "missing":
            reasons.append(f"{field} is missing")
        else:
            shown = f"a {type(value).__name__}" if isinstance(value, dict | list) else f"{value!r:.60}"
            message = re.sub(r"^Value error, |^Input | or instance of \w+$", "", problem["msg"])
            reasons.append(f"{field} ({shown}) {message}")
    return "; ".join(reasons)


@contextmanager
def rejecting(sink: Sink, locator: str) -> Iterator[None]:
    """Turn a ValueError into a reject, so that the row's neighbours still load."""
    try:
        yield
    except ValueError as error:
        sink.reject(locator, why(error))
