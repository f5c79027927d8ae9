"""The settings as Dagster resources. A field left empty takes its `KERNELHOUSE_*` variable."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg
from pydantic import Field, create_model

from ....sources.base.settings import Setting, Settings
from ....sources.registry import SETTINGS, load_settings
from ....warehouse.storage.home import Home
from .. import killed_runs


class HomeResource(dg.ConfigurableResource["HomeResource"]):
    """The folder that holds the archive and the warehouse."""

    path: str | None = Field(default=None, description="KERNELHOUSE_HOME")

    @property
    def home(self) -> Home:
        return Home(self.path)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator["HomeResource"]:
        assert context.instance and context.run
        with killed_runs.alive(context.instance, context.run.run_id):
            yield self


class UpstreamsResource(dg.ConfigurableResource["UpstreamsResource"]):
    """Where the leaderboards are. `upstreams()` adds a field for each setting that a source declares."""

    sample: bool = Field(default=False, description="Load the bundled sample, and fetch nothing.")

    def setup_for_execution(self, context: dg.InitResourceContext) -> None:
        if self.sample and context.instance and context.run:
            context.instance.add_run_tags(context.run.run_id, {"kernelhouse/data": "sample"})

    def settings(self) -> Settings:
        overrides = {}
        for setting in SETTINGS:
            value = getattr(self, _field_name(setting))
            # An empty secret is still an override: it must not fall back to the usual variable.
            overrides[setting.name] = os.environ.get(value, "") if setting.secret else value
        return load_settings(**overrides)


def upstreams() -> UpstreamsResource:
    fields: dict[str, Any] = {_field_name(setting): _field(setting) for setting in SETTINGS}
    return create_model(
        "Upstreams", __base__=UpstreamsResource, __doc__="Where the leaderboards are.", **fields
    )()


def _field_name(setting: Setting[Any]) -> str:
    return f"{setting.name}_variable" if setting.secret else setting.name


def _field(setting: Setting[Any]) -> tuple[Any, Any]:
    if setting.secret:
        about = "This names the environment variable that holds it, because Dagster stores its configuration."
        return str, Field(default=setting.variable, description=f"{setting.description} {about}")
    about = f"{setting.description} Default: {setting.variable}"
    about += "." if setting.default is None else f", or else {setting.default}"
    return float | None if setting.numeric else str | None, Field(default=None, description=about)
