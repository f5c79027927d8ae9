"""The settings as Dagster resources. A field left empty takes its `KERNELHOUSE_*` variable."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from dagster import ConfigurableResource, InitResourceContext
from pydantic import Field

from ...sources.base.settings import Settings
from ...sources.registry import SETTINGS, load_settings
from ...warehouse.storage.home import Home


class HomeResource(ConfigurableResource["HomeResource"]):
    """The folder that holds the archive and the warehouse. A run that uses it is its only writer."""

    path: str | None = Field(default=None, description="KERNELHOUSE_HOME")

    @property
    def home(self) -> Home:
        return Home(self.path)

    @contextmanager
    def yield_for_execution(self, context: InitResourceContext) -> Iterator["HomeResource"]:
        with self.home.writing():
            yield self


class Upstreams(ConfigurableResource["Upstreams"]):
    """Where the leaderboards are."""

    sample: bool = Field(default=False, description="Load the bundled sample, and fetch nothing.")
    sol_url: str | None = Field(default=None, description="KERNELHOUSE_SOL_URL")
    sol_token_variable: str = Field(
        default="KERNELHOUSE_SOL_TOKEN",
        description="The environment variable that holds the token. Dagster stores its configuration, "
        "so the token itself has no field.",
    )
    kernelbench_repo: str | None = Field(default=None, description="KERNELHOUSE_KERNELBENCH_REPO")
    kernelbench_revision: str | None = Field(default=None, description="KERNELHOUSE_KERNELBENCH_REVISION")
    pyc_url: str | None = Field(default=None, description="KERNELHOUSE_PYC_URL")
    kernelindex_url: str | None = Field(default=None, description="KERNELHOUSE_KERNELINDEX_URL")
    request_interval_s: float | None = Field(default=None, description="KERNELHOUSE_REQUEST_INTERVAL_S")
    request_timeout_s: float | None = Field(default=None, description="KERNELHOUSE_REQUEST_TIMEOUT_S")

    def settings(self) -> Settings:
        given = {setting.name: getattr(self, setting.name, None) for setting in SETTINGS}
        return load_settings(**given | {"sol_token": os.environ.get(self.sol_token_variable) or None})
