"""Each workload except CG on a pool: a worker times it, and the coordinator publishes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import dagster as dg

from ....kernels.registry import Workload
from ..assets import launchpad
from ..assets.rerun_jobs import AFTER, BY_JOB, hand_on, publishing_job, time_workload
from ..assets.resources import HomeResource
from .assets import POOLS, RETRY_ONCE, drain_mailbox, time_and_send
from .executor import ON_A_WORKER


@dg.op(ins=AFTER, out=dg.Out(dg.Nothing))
def collect_rerun(context: dg.OpExecutionContext, house: HomeResource) -> Iterator[Any]:
    """Archive the result files in the mailbox."""
    yield from hand_on(context, drain_mailbox(context, house.home))


def step_name(workload: Workload) -> str:
    return f"time_{workload.name}_on_pool"


def _job(name: str, workload: Workload) -> dg.JobDefinition:
    step, schema = step_name(workload), launchpad.schema(workload.options)

    @dg.op(name=step, config_schema=schema, out=dg.Out(dg.Nothing), tags=ON_A_WORKER, retry_policy=RETRY_ONCE)
    def time(context: dg.OpExecutionContext) -> Iterator[Any]:
        """Time the workload, and put its result file in the mailbox."""
        outcome = time_workload(context, partial(time_and_send, context.partition_key))
        yield from hand_on(context, outcome.failures)

    defaults = launchpad.defaults(step, schema)
    return publishing_job(name, [time, collect_rerun], "on a pool", partitions_def=POOLS, config=defaults)


JOBS = [_job(name, workload) for name, workload in BY_JOB.items()]
