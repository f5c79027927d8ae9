"""The rerun, cut in two: a worker times the solvers, and the coordinator archives what it sends."""

import json
import logging
from collections.abc import Iterator
from typing import Any

from dagster import (
    AssetCheckSpec,
    AssetExecutionContext,
    AssetKey,
    AssetSpec,
    MaterializeResult,
    RetryPolicy,
    StaticPartitionsDefinition,
    multi_asset,
)
from pydantic import Field

from ...kernels.cg import cuda
from ...sources.cg import LOCAL
from .. import refresh, reruns
from ..assets import kernels, metadata
from ..assets.resources import HomeResource
from .executor import ON_A_WORKER
from .mailbox import Mailbox
from .settings import load_settings

log = logging.getLogger(__name__)

POOLS = StaticPartitionsDefinition(load_settings().pools)
# Always materialized. Dagster would skip a step that hung directly on a device that the pool lacks.
MAILBOX = AssetKey(["kernels", "cg_mailbox"])
_ON_ONE_MACHINE = kernels.rerun.specs_by_key


class PoolRerunConfig(kernels.RerunConfig):
    """The options of `kernelhouse bench`. An empty one is left to the preset; lists are comma-separated."""

    device: str | None = Field(
        default=None, description="cpu or cuda. Default: the CPU, and the GPU if the worker has one."
    )


@multi_asset(
    specs=[
        *(_ON_ONE_MACHINE[key].replace_attributes(partitions_def=POOLS) for key in kernels.DEVICES.values()),
        AssetSpec(
            MAILBOX,
            deps=kernels.DEVICES.values(),
            description="The result files that a pool sent to the coordinator, through PostgreSQL.",
            group_name="raw",
            kinds={"postgres"},
            partitions_def=POOLS,
        ),
    ],
    check_specs=[
        AssetCheckSpec(
            "reruns_pass", asset=MAILBOX, description="Every campaign ran, and every solver passed the gate."
        )
    ],
    op_tags=ON_A_WORKER,
    retry_policy=RetryPolicy(max_retries=1),
)
def rerun_on_pool(context: AssetExecutionContext, config: PoolRerunConfig) -> Iterator[Any]:
    settings, pool = load_settings(), context.partition_key
    sent, faults = [], []
    for device in [config.device] if config.device else kernels.DEVICES:
        if device == "cuda" and not config.device and (reason := cuda.unavailable()):
            log.info("%s: the CUDA rerun is skipped: %s.", pool, reason)
            continue
        log.info("%s: timing the CG solvers on the %s.", pool, "GPU" if device == "cuda" else "CPU")
        out = reruns.working_file(settings.folder.expanduser(), arguments := config.arguments(device))
        if failure := reruns.run_harness(arguments, out):
            faults.append({"pool": pool, "device": device, "cause": failure})
        if reruns.is_complete(out):
            Mailbox(settings).send(pool, content := out.read_bytes())
            out.unlink()
            campaign = json.loads(content)["campaign"]
            facts = {"campaign": campaign["id"], "host": campaign["host"], "bytes": len(content)}
            sent.append(facts)
            yield MaterializeResult(asset_key=kernels.DEVICES[device], metadata=facts)
    yield MaterializeResult(
        asset_key=MAILBOX,
        metadata={
            "dagster/row_count": len(sent),
            "preview": metadata.table(sent, ["campaign", "host", "bytes"]),
        },
    )
    yield metadata.verdict(faults, "A CG rerun failed. What did finish is kept.")


@multi_asset(specs=[_ON_ONE_MACHINE[kernels.STAGED].replace_attributes(deps=[MAILBOX])])
def collect(context: AssetExecutionContext, house: HomeResource) -> Iterator[Any]:
    # Whichever run they belong to, so that one that failed or was killed strands nothing.
    archived = [
        (pool, reruns.archive_result(house.home, content, context.run.run_id))
        for pool, content in Mailbox(load_settings()).drain()
    ]
    staged = []
    for pool, snapshot in archived:
        staged.append(refresh.stage(house.home, snapshot))
        metadata.log_staged(f"{LOCAL.name} from {pool}", staged[-1])
    yield metadata.staged_result(kernels.STAGED, staged)
