"""Declaring a workload's options. Its flags and its Dagster configuration are made from these fields."""

import inspect
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, get_args, get_origin, get_type_hints

from .errors import OptionError
from .workload import Plan

T = TypeVar("T")

_NUMBERS = {int: "a whole number", float: "a number"}


def option(default: T, help: str, **rules: Any) -> T:
    """A field of a workload's options. `rules` are the optional fields of `Option`."""
    return field(default=default, metadata={"help": help, **rules})


@dataclass(frozen=True)
class Option:
    """One field of a workload's options, as the command line and Dagster see it."""

    name: str
    kind: type  # str, int, float, bool or Path
    many: bool  # the field is a tuple of `kind`
    default: Any
    help: str = ""  # may name a class variable, as `{cls.upstream}`
    choices: Collection[str] = ()
    least: int = 0
    most: float = math.inf
    positional: bool = False

    @property
    def flag(self) -> str:
        name = self.name.replace("_", "-")
        return name.upper() if self.positional else f"--no-{name}" if self.default is True else f"--{name}"

    def convert(self, value: Any) -> Any:
        """The field's value from what a user typed. A list may be comma-separated, and a number text."""
        if not self.many:
            return self._convert_one(value)
        items = value if isinstance(value, list | tuple) else [value]
        if self.kind is not Path:  # a path may hold a comma
            items = [part.strip() for item in items for part in str(item).split(",")]
        return tuple(dict.fromkeys(map(self._convert_one, items)))

    def check(self, value: Any) -> None:
        """Raise `OptionError` for a value that is out of range, or not among the choices."""
        for item in value if self.many else [] if value is None else [value]:
            if self.choices:
                check_choices(self.name, [item], self.choices)
            if self.kind in _NUMBERS and (item == math.inf or not self.least <= item <= self.most):
                bounded = self.most < math.inf
                bounds = f"from {self.least} to {self.most}" if bounded else f"of at least {self.least}"
                raise OptionError(self.name, f"expected {_NUMBERS[self.kind]} {bounds}, not {item}")

    def _convert_one(self, value: Any) -> Any:
        if self.kind is Path:
            return Path(os.path.expanduser(str(value)))  # noqa: PTH111  (`Path.expanduser` can raise)
        if self.kind is bool:
            if not isinstance(value, bool):
                raise OptionError(self.name, f"expected true or false, not {value!r}")
            return value
        try:
            return self.kind(str(value))
        except ValueError:
            raise OptionError(self.name, f"expected {_NUMBERS[self.kind]}, not {value!r}") from None


@dataclass(frozen=True, kw_only=True)
class WorkloadOptions(ABC):
    """What to time. A subclass's docstring opens its `--help`."""

    workload: ClassVar[str]  # its name in the registry
    epilog: ClassVar[str] = ""  # ends its `--help`; `%(prog)s` is the command
    views: ClassVar[str] = "the view runs"  # where its results are published

    host: str | None = option(None, "This machine's name in the results. Default: its host name.")

    def validate(self) -> None:
        """Raise `OptionError` for a mistake. It reads no file and needs no GPU, so it runs anywhere."""
        for name, declared in self.declared().items():
            declared.check(getattr(self, name))

    @abstractmethod
    def plan(self, scratch: Path) -> Plan:
        """Read the inputs and list the steps. The folder `scratch` lasts as long as the campaign."""

    @classmethod
    def declared(cls) -> dict[str, Option]:
        """The options by name: the class's own, and then those that it inherits."""
        types, own, found = get_type_hints(cls), inspect.get_annotations(cls), {}
        for one in sorted(fields(cls), key=lambda one: one.name not in own):
            hint = types[one.name]
            kind = next(iter(get_args(hint)), hint)  # T, of `tuple[T, ...]` and `T | None`
            rules = {**one.metadata, "help": one.metadata.get("help", "").format(cls=cls)}
            found[one.name] = Option(one.name, kind, get_origin(hint) is tuple, one.default, **rules)
        return found

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Validated options from what a user typed. None and "" leave an option at its default."""
        declared = cls.declared()
        given = {name: value for name, value in values.items() if value is not None and value != ""}
        if unknown := [name for name in given if name not in declared]:
            raise OptionError(unknown[0], f"there is no such option; choose from {', '.join(declared)}")
        options = cls(**{name: declared[name].convert(value) for name, value in given.items()})
        options.validate()
        return options


def check_choices(option: str, values: Iterable[str], choices: Collection[str]) -> None:
    """Raise `OptionError` for the first value that is not among `choices`."""
    for value in values:
        if value not in choices:
            hint = "".join(f" (did you mean {near}?)" for near in get_close_matches(value, choices, n=1))
            raise OptionError(option, f"unknown value {value!r}{hint}; choose from {', '.join(choices)}")
