"""Where the upstreams are, and how to treat them. Each is read from `KERNELHOUSE_<NAME>`."""

from typing import Annotated, Any

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from ...warehouse.errors import InputError

Seconds = Annotated[float, Field(ge=0, le=3600)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="KERNELHOUSE_", env_ignore_empty=True)

    sol_url: str = "https://research.nvidia.com/benchmarks/sol-execbench/api"
    sol_token: SecretStr | None = None
    kernelbench_repo: str = "https://github.com/ScalingIntelligence/KernelBench"
    kernelbench_revision: str = "HEAD"
    pyc_url: str | None = None
    kernelindex_url: str = (
        "https://raw.githubusercontent.com/SamMausberg/KernelIndex/main/registry/exports/latest.json"
    )
    request_interval_s: Seconds = 0.12
    request_timeout_s: Annotated[Seconds, Field(gt=0)] = 15

    @field_validator("sol_token")
    @classmethod
    def _fits_in_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        # Checked here, because the HTTP library's own complaint would quote the token.
        text = token.get_secret_value().strip() if token else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("must be one line of ASCII text")
        return SecretStr(text) if text else None


def load_settings(**overrides: Any) -> Settings:
    """The environment's settings, with those of `overrides` that are not None."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        problems = [f"KERNELHOUSE_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors()]
        raise InputError(" ".join([*problems, "Correct it, or unset it to use the default."])) from None
