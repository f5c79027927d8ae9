"""The base class of a workload's options, and the checks that they share."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, ClassVar, Self, get_args, get_origin, get_type_hints

from .errors import OptionError
from .workload import Plan


@dataclass(frozen=True, kw_only=True)
class WorkloadOptions(ABC):
    """What to time. A field has the name of its flag, and a list is a tuple."""

    workload: ClassVar[str]

    host: str | None = None
    """This machine's name in the results. Default: its host name."""

    @abstractmethod
    def validate(self) -> None:
        """Raise `OptionError` for a mistake. It reads no file and needs no GPU, so it runs anywhere."""

    @abstractmethod
    def plan(self, scratch: Path) -> Plan:
        """Read the inputs and list the steps. The folder `scratch` lasts as long as the campaign."""

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Build validated options from what a user typed.

        A list may be comma-separated text, and a number may be text. None and "" leave an option out.
        """
        types, names = get_type_hints(cls), [field.name for field in fields(cls)]
        given = {name: value for name, value in values.items() if value is not None and value != ""}
        for name in given:
            if name not in names:
                raise OptionError(name, f"there is no such option; choose from {', '.join(names)}")
        options = cls(**{name: _convert(name, value, types[name]) for name, value in given.items()})
        options.validate()
        return options


def check_choices(option: str, values: Iterable[str], choices: Collection[str]) -> None:
    """Raise `OptionError` for the first value that is not among `choices`."""
    for value in values:
        if value not in choices:
            hint = "".join(f" (did you mean {near}?)" for near in get_close_matches(value, choices, n=1))
            raise OptionError(option, f"unknown value {value!r}{hint}; choose from {', '.join(choices)}")


def check_range(option: str, value: int | None, least: int, most: int = sys.maxsize) -> None:
    """Raise `OptionError` for a number that is given and out of range."""
    if value is not None and not least <= value <= most:
        bounds = f"of at least {least}" if most == sys.maxsize else f"from {least} to {most}"
        raise OptionError(option, f"expected a whole number {bounds}, not {value}")


def _convert(option: str, value: Any, annotation: Any) -> Any:
    kind = next(iter(get_args(annotation)), annotation)  # T, of `tuple[T, ...]` and `T | None`
    if get_origin(annotation) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        if kind is not Path:  # a path may hold a comma
            items = [part.strip() for item in items for part in str(item).split(",")]
        return tuple(dict.fromkeys(_convert(option, item, kind) for item in items))
    if kind is Path:
        try:
            return Path(value).expanduser()
        except RuntimeError:  # `~name`, where there is no such user
            return Path(value)
    if kind is int:
        try:
            return int(str(value))
        except ValueError:
            raise OptionError(option, f"expected a whole number, not {value!r}") from None
    if kind is bool:
        if not isinstance(value, bool):
            raise OptionError(option, f"expected true or false, not {value!r}")
        return value
    return str(value)
