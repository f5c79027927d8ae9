"""The CG rerun in two steps: a worker times the solvers, and the coordinator archives what it sends."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import dagster as dg

from ....kernels.api import WorkloadOptions
from ....sources.cg import LOCAL
from ....warehouse.storage.home import Home
from ...ingest import fetch, reruns
from ..assets import kernels, metadata, outcomes
from ..assets.resources import HomeResource
from .executor import ON_A_WORKER
from .mailbox import Mailbox
from .settings import load_settings

log = logging.getLogger(__name__)

POOLS = dg.StaticPartitionsDefinition(load_settings().pools)
RETRY_ONCE = dg.RetryPolicy(max_retries=1)
# Always materialized, so that one device's results are collected when the other fails.
MAILBOX = dg.AssetKey(["kernels", "cg_mailbox"])
_ON_ONE_MACHINE = kernels.rerun.specs_by_key
RERUNS_PASS = replace(kernels.RERUNS_PASS, asset=MAILBOX)
MAILBOX_DRAINED = outcomes.StepCheck(
    kernels.STAGED,
    "mailbox_drained",
    description="Every result file in the mailbox was archived.",
    on_failure="Some result files could not be collected. Those not archived stay in the mailbox.",
)
_DEVICE = dg.Field(
    dg.Noneable(str), "", description="cpu or cuda. Default: the CPU, and the GPU if the worker has one."
)
CONFIG = {**kernels.CONFIG, "device": _DEVICE}


@dg.multi_asset(
    specs=[
        *(_ON_ONE_MACHINE[key].replace_attributes(partitions_def=POOLS) for key in kernels.DEVICES.values()),
        dg.AssetSpec(
            MAILBOX,
            deps=kernels.DEVICES.values(),
            description="The result files that a pool sent to the coordinator, through PostgreSQL.",
            group_name="raw",
            kinds={"postgres"},
            partitions_def=POOLS,
        ),
    ],
    config_schema=CONFIG,
    op_tags=ON_A_WORKER,
    retry_policy=RETRY_ONCE,
)
def rerun_on_pool(context: dg.AssetExecutionContext) -> Iterator[Any]:
    pool, asked = context.partition_key, context.op_execution_context.op_config["device"]
    devices = [asked] if asked else list(kernels.DEVICES)
    campaigns = kernels.time_devices(context, devices, partial(time_and_send, pool))
    RERUNS_PASS.record(context, f"{LOCAL.name} on {pool}", campaigns.causes)

    sent = {device: kernels.campaign_facts(outcome) for device, outcome in campaigns.finished.items()}
    for device, facts in sent.items():
        yield dg.MaterializeResult(asset_key=kernels.DEVICES[device], metadata=facts)
    unasked = dict.fromkeys(kernels.DEVICES.keys() - devices, f"Only {asked} was asked for.")
    for device, reason in (unasked | campaigns.skipped).items():
        yield metadata.skipped_result(kernels.DEVICES[device], reason)
    preview = metadata.table(list(sent.values()), ["campaign", "host", "bytes"])
    yield dg.MaterializeResult(
        asset_key=MAILBOX, metadata={"dagster/row_count": len(sent), "preview": preview}
    )
    RERUNS_PASS.fail(context, campaigns.causes)


@dg.multi_asset(specs=[_ON_ONE_MACHINE[kernels.STAGED].replace_attributes(deps=[MAILBOX])])
def collect(context: dg.AssetExecutionContext, house: HomeResource) -> Iterator[Any]:
    causes = drain_mailbox(context, house.home)
    yield kernels.staged_result(context, house.home)
    MAILBOX_DRAINED.fail(context, causes)


def time_and_send(pool: str, options: WorkloadOptions) -> reruns.Rerun:
    """On a worker: time a campaign, and put its result file in the mailbox."""
    settings = load_settings()
    return reruns.time_campaign(options, settings.folder.expanduser(), partial(Mailbox(settings).send, pool))


def drain_mailbox(context: outcomes.Context, home: Home) -> list[str]:
    """On the coordinator: archive every waiting result file. Records and returns what failed.

    That includes other runs' files, so the results of a failed or killed run are not lost.
    """
    mailbox = Mailbox(load_settings())
    causes: list[str] = []
    with home.writing():  # Two runs must not both archive one file.
        for number in mailbox.waiting():
            with outcomes.catching(context, causes):
                pool, content = mailbox.read(number)
                snapshot = reruns.archive_result(home, content, context.run.run_id)
                mailbox.delete(number)
                metadata.log_staged(f"{snapshot.source} from {pool}", fetch.stage(home, snapshot))
    MAILBOX_DRAINED.record(context, "mailbox", causes)
    return causes
