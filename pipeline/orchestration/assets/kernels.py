"""Controlled CG reruns on this machine's CPU and GPU."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from ....kernels.api import CgOptions, WorkloadOptions
from ....kernels.cg import cuda
from ....sources.cg import LOCAL
from ....warehouse import markup
from ....warehouse.storage.home import Home
from ...ingest import fetch, reruns
from . import launchpad, metadata, outcomes, stored
from .resources import HomeResource, UpstreamsResource
from .upstreams import keys

log = logging.getLogger(__name__)

DEVICES = {"cpu": dg.AssetKey(["kernels", "cg_cpu"]), "cuda": dg.AssetKey(["kernels", "cg_cuda"])}
_DEVICE_NAMES = {"cpu": "CPU", "cuda": "GPU"}
_, STAGED = keys(LOCAL.name)
RERUNS_PASS = outcomes.StepCheck(
    STAGED,
    "reruns_pass",
    description="The last rerun started, every worker ran, and every solver passed the residual gate.",
    on_failure="A CG rerun failed. What did finish is kept.",
)
# The selected assets choose the device.
CONFIG = {name: field for name, field in launchpad.schema(CgOptions).items() if name != "device"}


@dataclass
class Campaigns:
    """The outcome of a CG rerun on each device."""

    finished: dict[str, reruns.Rerun] = field(default_factory=dict)
    causes: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why a device was not timed."""


def time_devices(
    context: dg.AssetExecutionContext, devices: Sequence[str], time: Callable[[WorkloadOptions], reruns.Rerun]
) -> Campaigns:
    """Run one campaign for each device. A failure on one does not stop the other.

    A missing GPU is a failure only if nothing else was asked for.
    """
    campaigns, config = Campaigns(), context.op_execution_context.op_config
    for device in devices:
        if device == "cuda" and (reason := cuda.unavailable()):
            if len(devices) == 1:
                campaigns.causes.append(f"There is no GPU to time: {reason}.")
            else:
                campaigns.skipped[device] = f"The CUDA rerun is skipped: {reason}."
                log.info("%s: %s", LOCAL.name, campaigns.skipped[device])
            continue
        with outcomes.catching(context, campaigns.causes):
            options = launchpad.parse(CgOptions, {**config, "device": device})
            log.info("%s: timing the CG solvers on the %s.", LOCAL.name, _DEVICE_NAMES[device])
            outcome = time(options)
            log.info("%s", markup.terminal(outcome.summary, keep="\n"))
            campaigns.causes += [f"On the {_DEVICE_NAMES[device]}: {line}" for line in outcome.failures]
            if outcome.complete:
                campaigns.finished[device] = outcome
    campaigns.causes = list(dict.fromkeys(campaigns.causes))  # A bad option fails on both devices.
    return campaigns


def _raw(device: str, kind: str, about: str) -> dg.AssetSpec:
    return dg.AssetSpec(DEVICES[device], description=about, group_name="raw", kinds={kind}, skippable=True)


@dg.multi_asset(
    specs=[
        _raw("cpu", "numba", "Our compiled CG solver against its CPU peers, timed here."),
        _raw("cuda", "cuda", "Our one-launch CG solver against its GPU peers. Skipped without a GPU."),
        dg.AssetSpec(
            STAGED,
            deps=DEVICES.values(),
            description="Every CG rerun as validated, digested records.",
            group_name="staged",
            kinds={"parquet"},
        ),
    ],
    can_subset=True,
    config_schema=CONFIG,
)
def rerun(
    context: dg.AssetExecutionContext, house: HomeResource, upstreams: UpstreamsResource
) -> Iterator[Any]:
    home, run_id = house.home, context.run.run_id
    devices = [device for device, key in DEVICES.items() if key in context.selected_asset_keys]
    campaigns = time_devices(context, devices, lambda options: reruns.time_here(home, options, run_id))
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
    context: dg.AssetExecutionContext, home: Home, notes: Sequence[str] = ()
) -> dg.MaterializeResult[Any]:
    return stored.staged_result(
        context, home, STAGED, lambda snapshots: [s for s in snapshots if s.source == LOCAL.name], notes
    )
