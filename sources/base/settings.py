"""Settings. A source declares its own, and each is read from the variable `KERNELHOUSE_<NAME>`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Generic, Literal, TypeVar, cast

from pydantic import AfterValidator, Field, SecretStr, ValidationError, create_model
from pydantic_settings import BaseSettings

from ...warehouse.errors import InputError

Value = TypeVar("Value")
Kind = Literal["text", "url", "location", "secret", "seconds", "timeout"]


@dataclass(frozen=True)
class Setting(Generic[Value]):
    """One setting. `doctor`, `--help` and Dagster's launchpad are made from these."""

    name: str
    description: str
    default: Value
    kind: Kind = "text"
    """A `location` is a URL or a path. A `secret` is a `SecretStr`, and is never shown or stored."""
    if_unset: str = "Not set, so the source is skipped. Set it to a URL or a file."
    """What `doctor` says of a setting that has no value."""
    empty_skips: bool = False
    """Whether an empty value turns the source off, and is None. Otherwise it counts as unset."""

    @property
    def variable(self) -> str:
        return f"KERNELHOUSE_{self.name.upper()}"

    @property
    def secret(self) -> bool:
        return self.kind == "secret"

    @property
    def numeric(self) -> bool:
        return self.kind in ("seconds", "timeout")


class Settings:
    """The values of settings: `settings[URL]` is the override, else the variable, else the default."""

    def __init__(self, overrides: Mapping[str, Any] | None = None) -> None:
        self._overrides = {name: value for name, value in (overrides or {}).items() if value is not None}

    def __getitem__(self, setting: Setting[Value]) -> Value:
        if setting.empty_skips and self._overrides.get(setting.name, os.environ.get(setting.variable)) == "":
            return cast(Value, None)
        try:
            found = _model(setting.name, setting.kind)(**self._overrides)
        except ValidationError as error:
            raise InputError(
                f"{setting.variable}: {error.errors()[0]['msg'].removeprefix('Value error, ')}. "
                "Correct it, or unset it to use the default."
            ) from None
        return cast(Value, dict(found)[setting.name] if found.model_fields_set else setting.default)


def _fits_in_a_header(token: SecretStr) -> SecretStr | None:
    # Checked here, because the HTTP library's own complaint would quote the token.
    text = token.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("It must be one line of ASCII text")
    return SecretStr(text) if text else None


_TYPES: dict[Kind, Any] = {
    "secret": Annotated[SecretStr, AfterValidator(_fits_in_a_header)],
    "seconds": Annotated[float, Field(ge=0, le=3600)],
    "timeout": Annotated[float, Field(gt=0, le=3600)],
}


class _Variables(BaseSettings, env_prefix="KERNELHOUSE_", env_ignore_empty=True, extra="ignore"):
    """Each setting gets its own subclass, so that `doctor` can report a bad one and still show the rest."""


@cache
def _model(name: str, kind: Kind) -> type[BaseSettings]:
    field: dict[str, Any] = {name: (_TYPES.get(kind, str), Field(None, validate_default=False))}
    return create_model(name, __base__=_Variables, **field)


REQUEST_INTERVAL = Setting("request_interval_s", "Seconds between two requests to one host.", 0.12, "seconds")
REQUEST_TIMEOUT = Setting("request_timeout_s", "Seconds to wait for a server to answer.", 15.0, "timeout")
