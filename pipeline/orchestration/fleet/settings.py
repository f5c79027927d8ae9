"""Where the fleet's services are. Each is read from `KERNELHOUSE_FLEET_<NAME>`."""

import re
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ....warehouse.errors import InputError

PREFIX = "KERNELHOUSE_FLEET_"
_EXAMPLES = {
    "redis_url": "redis://:PASSWORD@HOST:6379/0",
    "postgres_url": "postgresql://USER:PASSWORD@HOST:5432/DATABASE",
    "pools": "h100,b200",
    "patience_s": "60",
}


class FleetSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True)

    redis_url: SecretStr
    postgres_url: SecretStr
    pools: Annotated[list[str], NoDecode]
    patience_s: Annotated[float, Field(ge=1, le=86_400)] = 60
    """How long a step waits while its pool has no live worker."""
    folder: Path = Path("~/.cache/kernelhouse-worker")
    """Where a worker keeps unfinished campaigns."""

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: SecretStr) -> SecretStr:
        return _checked(url, "redis", "rediss")

    @field_validator("postgres_url")
    @classmethod
    def _is_postgres(cls, url: SecretStr) -> SecretStr:
        return _checked(url, "postgresql")

    @field_validator("pools", mode="before")
    @classmethod
    def _split(cls, text: str) -> list[str]:
        return list(dict.fromkeys(pool_name(name.strip()) for name in text.split(",")))


def load_settings() -> FleetSettings:
    try:
        return FleetSettings()  # type: ignore[call-arg]
    except ValidationError as error:
        problems = {str(problem["loc"][0]): problem for problem in error.errors()}
        lines = [
            f"{PREFIX}{name.upper()}"
            + (" is not set" if problem["type"] == "missing" else f": {problem['msg']}")
            + f". For example: {_EXAMPLES[name]}"
            for name, problem in problems.items()
        ]
        raise InputError("\n".join(lines).replace("Value error, ", "")) from None


def pool_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", text):
        raise ValueError(f"{text!r} cannot name a pool; use letters, digits, '_' and '-'")
    return text


def _checked(url: SecretStr, *schemes: str) -> SecretStr:
    """Refuse a URL whose password Celery or SQLAlchemy would print, in a log or in an error."""
    try:
        parts = urlsplit(url.get_secret_value())
        stray = parts.netloc.count("@") > 1 or "@" in parts.path + parts.query + parts.fragment
        usable = parts.scheme in schemes and parts.port != 0 and not stray and "password=" not in parts.query
    except ValueError:
        usable = False
    if not usable:
        raise ValueError(f"must be a {schemes[0]}:// URL, with any password percent-encoded before the host")
    return url
