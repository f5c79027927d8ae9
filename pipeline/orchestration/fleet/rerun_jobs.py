"""The KernelBench and PyC reruns on a pool: a worker times them, and the coordinator publishes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from dagster import JobDefinition, Nothing, OpExecutionContext, Out, op

from ..assets.rerun_jobs import AFTER, WORKLOADS, FetchedWorkload, hand_on
from ..assets.resources import HomeResource
from .assets import POOLS, RETRY_ONCE, drain_mailbox, time_and_send
from .executor import ON_A_WORKER


@op(ins=AFTER, out=Out(Nothing))
def collect_rerun(context: OpExecutionContext, house: HomeResource) -> Iterator[Any]:
    """Archive the result files in the mailbox."""
    yield from hand_on(context, drain_mailbox(context, house.home))


def step_name(workload: FetchedWorkload) -> str:
    return f"time_{workload.name}_on_pool"


def _job(workload: FetchedWorkload) -> JobDefinition:
    @op(
        name=step_name(workload),
        config_schema=workload.config.to_config_schema().as_field(),
        out=Out(Nothing),
        tags=ON_A_WORKER,
        retry_policy=RETRY_ONCE,
    )
    def time(context: OpExecutionContext) -> Iterator[Any]:
        """Time the workload, and put its result file in the mailbox."""
        outcome = workload.time(context, partial(time_and_send, context.partition_key))
        yield from hand_on(context, outcome.failures)

    defaults = {"ops": {step_name(workload): {"config": workload.config().model_dump()}}}
    return workload.job([time, collect_rerun], "on a pool", partitions_def=POOLS, config=defaults)


JOBS = [_job(workload) for workload in WORKLOADS]
