"""Controlled CG reruns on this machine's CPU and GPU."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dagster import AssetExecutionContext, AssetKey, AssetSpec, Config, MaterializeResult, multi_asset
from pydantic import Field

from ....kernels.api import CgOptions, OptionError
from ....kernels.cg import cuda
from ....kernels.cg.presets import PRESETS
from ....sources.cg import LOCAL
from ....warehouse import markup
from ....warehouse.storage.home import Home
from ...ingest import fetch, reruns
from . import metadata, outcomes, stored
from .resources import HomeResource, UpstreamsResource
from .upstreams import keys

log = logging.getLogger(__name__)

DEVICES = {"cpu": AssetKey(["kernels", "cg_cpu"]), "cuda": AssetKey(["kernels", "cg_cuda"])}
_DEVICE_NAMES = {"cpu": "CPU", "cuda": "GPU"}
_, STAGED = keys(LOCAL.name)
RERUNS_PASS = outcomes.StepCheck(
    STAGED,
    "reruns_pass",
    description="The last rerun started, every worker ran, and every solver passed the residual gate.",
    on_failure="A CG rerun failed. What did finish is kept.",
)


class RerunConfig(Config):
    """The options of `kernelhouse bench`. An empty one is left to the preset; lists are comma-separated."""

    # Empty, not null: the launchpad leaves out an option whose default is null.
    preset: str = Field(default="default", description=f"One of {', '.join(PRESETS)}.")
    suite: str | None = Field(default="", description="Such as dense, csr or sparse-solvers.")
    case: str | None = Field(default="", description="Such as dense-1024 or poisson-64.")
    matrix: str | None = Field(default="", description="The path of your own Matrix Market file.")
    candidates: str | None = Field(default="", description="Such as native,numpy-out.")
    preconditioner: str | None = Field(default="", description="none, jacobi")
    algorithm: str | None = Field(default="", description="standard, explicit")
    scope: str | None = Field(default="", description="prepared, api, session (CUDA)")
    threads: str | None = Field(default="", description='CPU threads, in quotes, such as "1,2".')
    fetch: str | None = Field(
        default="",
        description='Updates between restarts, in quotes, such as "0,50". 0 restarts only if it must.',
    )
    maxiter: int | None = Field(default=0, description="The most updates. 0 leaves it to the preset.")
    rounds: int | None = Field(default=0, description="Timed rounds. 0 leaves them to the preset.")
    host: str | None = Field(
        default="", description="This machine's name in the results. Default: its host name."
    )

    def options(self, device: str) -> CgOptions:
        """Raises `OptionError`, which names the option as the launchpad does."""
        return CgOptions.parse(given_options(self.model_dump()) | {"device": device})


def given_options(config: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the options that the launchpad leaves empty or 0."""
    return {name: value for name, value in config.items() if value or value is False}


@dataclass
class Campaigns:
    """The outcome of a CG rerun on each device."""

    finished: dict[str, reruns.Rerun] = field(default_factory=dict)
    causes: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why a device was not timed."""


def time_devices(
    context: AssetExecutionContext,
    config: RerunConfig,
    devices: Sequence[str],
    time: Callable[[CgOptions], reruns.Rerun],
) -> Campaigns:
    """Run one campaign for each device. A failure on one does not stop the other.

    A missing GPU is a failure only if nothing else was asked for.
    """
    campaigns = Campaigns()
    for device in devices:
        if device == "cuda" and (reason := cuda.unavailable()):
            if len(devices) == 1:
                campaigns.causes.append(f"There is no GPU to time: {reason}.")
            else:
                campaigns.skipped[device] = f"The CUDA rerun is skipped: {reason}."
                log.info("%s: %s", LOCAL.name, campaigns.skipped[device])
            continue
        with outcomes.catching(context, campaigns.causes):
            try:
                options = config.options(device)
                log.info("%s: timing the CG solvers on the %s.", LOCAL.name, _DEVICE_NAMES[device])
                outcome = time(options)
            except OptionError as error:
                if str(error) not in campaigns.causes:
                    campaigns.causes.append(str(error))
                continue
            log.info("%s", markup.terminal(outcome.summary, keep="\n"))
            campaigns.causes += [f"On the {_DEVICE_NAMES[device]}: {line}" for line in outcome.failures]
            if outcome.complete:
                campaigns.finished[device] = outcome
    return campaigns


@multi_asset(
    specs=[
        *(
            AssetSpec(key, description=about, group_name="raw", kinds={kind}, skippable=True)
            for key, kind, about in (
                (DEVICES["cpu"], "numba", "Our compiled CG solver against its CPU peers, timed here."),
                (
                    DEVICES["cuda"],
                    "cuda",
                    "Our one-launch CG solver against its GPU peers. Skipped without a GPU.",
                ),
            )
        ),
        AssetSpec(
            STAGED,
            deps=DEVICES.values(),
            description="Every CG rerun as validated, digested records.",
            group_name="staged",
            kinds={"parquet"},
        ),
    ],
    can_subset=True,
)
def rerun(
    context: AssetExecutionContext, config: RerunConfig, house: HomeResource, upstreams: UpstreamsResource
) -> Iterator[Any]:
    home, run_id = house.home, context.run.run_id
    devices = [device for device, key in DEVICES.items() if key in context.selected_asset_keys]
    campaigns = time_devices(
        context, config, devices, lambda options: reruns.time_here(home, options, run_id)
    )
    causes = campaigns.causes
    snapshots = {device: one.snapshot for device, one in campaigns.finished.items() if one.snapshot}
    with outcomes.catching(context, causes), home.writing():
        sample = [fetch.add_sample(home, LOCAL, run_id)] if upstreams.sample else []
        for snapshot in [*snapshots.values(), *sample]:
            stored.stage(context, home, LOCAL.name, snapshot)
    if causes or devices:
        RERUNS_PASS.record(context, LOCAL.name, causes)

    for device, snapshot in snapshots.items():
        yield metadata.raw_result(DEVICES[device], [snapshot], **campaign_facts(campaigns.finished[device]))
    for device, reason in campaigns.skipped.items():
        yield metadata.skipped_result(DEVICES[device], reason)
    if STAGED in context.selected_asset_keys:
        yield staged_result(context, home, list(campaigns.skipped.values()))
    RERUNS_PASS.fail(context, causes)


def campaign_facts(outcome: reruns.Rerun) -> dict[str, Any]:
    return {"campaign": outcome.campaign, "host": outcome.host, "bytes": outcome.size}


def staged_result(
    context: AssetExecutionContext, home: Home, notes: Sequence[str] = ()
) -> MaterializeResult[Any]:
    return stored.staged_result(
        context, home, STAGED, lambda snapshots: [s for s in snapshots if s.source == LOCAL.name], notes
    )
