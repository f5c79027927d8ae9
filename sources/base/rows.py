"""Validating one row of input: shared field types, and the reason why a row is rejected."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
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
from .dates import utc_time as utc_time
from .dates import zoned_time
from .reading import REPEATED
from .reading import tidy as tidy

_UNION_LABEL = re.compile(r"datetime|int|constrained-\w+|function-\w+\[.*")


def _not_a_flag(value: Any) -> Any:
    if value is True or value is False:
        raise ValueError("is not a number")
    return value


Instant = Annotated[
    NaiveDatetime | Annotated[datetime, PlainValidator(utc_time)], Field(union_mode="left_to_right")
]
"""A time as naive UTC. pydantic's fast parser reads ISO 8601, and `utc_time` the rest."""
ZonedTime = Annotated[
    Annotated[datetime, Field(gt=datetime(2002, 1, 1))] | Annotated[datetime, PlainValidator(zoned_time)],
    Field(union_mode="left_to_right"),
]
"""A time that keeps its zone. The bound stops pydantic from taking 20260522 for Unix time."""
Finite = Annotated[float, Field(allow_inf_nan=False)]
Milliseconds = Annotated[Finite, Field(ge=1e-6, le=1e9), BeforeValidator(_not_a_flag)]
"""From a nanosecond to eleven days."""
Whole = Annotated[int, Field(ge=0, lt=2**53)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Label = Annotated[Name | None, BeforeValidator(tidy)]
Text = Annotated[str, StringConstraints(min_length=0)]
"""Any constraint makes pydantic refuse lone surrogates, which no UTF-8 file can store."""


class Row(BaseModel):
    """A record of an upstream format. An unknown field gives a `drift` notice, not an error."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    unused: ClassVar[str] = ""
    """The names of fields that are known and not needed."""

    @classmethod
    def read(cls, raw: Any, sink: Sink) -> Self:
        if isinstance(raw, dict) and not (known := _known_fields(cls)).issuperset(raw):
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
    # A union gives one error for each member: keep the last, and drop the member's label from the path.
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
    """Turn a ValueError into a reject, so that the other rows still load."""
    try:
        yield
    except ValueError as error:
        sink.reject(locator, why(error))
