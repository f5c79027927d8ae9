"""A job for each workload except CG, which is an asset.

They execute fetched code, so they are made of ops and not of assets: "Materialize all", `kernelhouse run`
and the schedule can never start them.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dagster as dg

from ....kernels.api import WorkloadOptions
from ....kernels.registry import WORKLOADS, Workload
from ....warehouse import markup
from ...ingest import fetch, reruns
from . import launchpad, metadata, outcomes, outputs, retries, upstreams, warehouse
from .resources import HomeResource

log = logging.getLogger(__name__)

AFTER = {"after": dg.In(dg.Nothing)}
_PARTLY_FAILED = "Part of the rerun failed. The rest is kept."
BY_JOB = {one.command.replace(" ", "_"): one for one in WORKLOADS.values() if one.name != "cg"}


def _source(workload: Workload) -> str:
    return f"{workload.name}-local"


def time_workload(
    context: dg.OpExecutionContext, timer: Callable[[WorkloadOptions], reruns.Rerun]
) -> reruns.Rerun:
    """Run the campaign that the op's configuration describes. Fails at once if it gives no result."""
    workload, outcome = BY_JOB[context.job_name], None
    causes: list[str] = []
    with outcomes.catching(context, causes):
        outcome = timer(launchpad.parse(workload.options, context.op_config))
        log.info("%s", markup.terminal(outcome.summary, keep="\n"))
        causes += outcome.failures
    source = _source(workload)
    check = outcomes.StepCheck(upstreams.keys(source)[1], "rerun", "All of the rerun ran.", _PARTLY_FAILED)
    facts = {"campaign": outcome.campaign, "exit_status": str(outcome.exit_status)} if outcome else {}
    check.record(context, source, causes, **facts)
    if not (outcome and outcome.complete):
        raise outcomes.failure(f"The job {context.job_name} gave no result.", causes)
    return outcome


def publishing_job(name: str, steps: Sequence[dg.OpDefinition], where: str, **more: Any) -> dg.JobDefinition:
    """A job that runs `steps` in order, and publishes."""
    about = f"{BY_JOB[name].summary} {where}, publish and export. It executes the code that its options name."

    @dg.job(name=name, description=about, **more)
    def rerun() -> None:
        done = steps[0]()
        for step in (*steps[1:], publish_rerun):
            done = step(after=done)

    return rerun


@dg.op(ins=AFTER, out=dg.Out(dg.Nothing))
def publish_rerun(context: dg.OpExecutionContext, house: HomeResource) -> None:
    """Publish, and update the assets' pages in the UI."""
    home, workload = house.home, BY_JOB[context.job_name]
    causes, views = warehouse.publish_views(context, home)
    attempts = outcomes.attempts(context.instance, context.run_id)
    campaigns = [attempt["campaign"].value for attempt in attempts if "campaign" in attempt]
    verdicts = [line for one in campaigns if (line := reruns.verdicts(home, workload.name, one))]
    for line in verdicts:
        log.info("%s", line)
    staged = upstreams.staged_result(context, home, _source(workload), verdicts)
    for result in (staged, *views, outputs.parquet_snapshot(house), outputs.report(house)):
        assert isinstance(result.asset_key, dg.AssetKey)
        context.log_event(dg.AssetMaterialization(result.asset_key, metadata=result.metadata))
    if retries.failure_stops_the_run(context):
        causes = [row["cause"] for attempt in attempts for row in outcomes.rows(attempt)]
    if causes:
        raise outcomes.failure(_PARTLY_FAILED, causes)


def hand_on(context: dg.OpExecutionContext, causes: Sequence[str]) -> Iterator[dg.Output[None]]:
    """End a step: let the next one start, and fail if there are causes."""
    yield dg.Output(None)
    # Under `execute_in_process` a failed step stops publishing, so `publish_rerun` fails the run later.
    if causes and not retries.failure_stops_the_run(context):
        raise outcomes.failure(_PARTLY_FAILED, causes)


def _job_on_this_machine(name: str, workload: Workload) -> dg.JobDefinition:
    @dg.op(
        name=f"time_{workload.name}", config_schema=launchpad.schema(workload.options), out=dg.Out(dg.Nothing)
    )
    def time(context: dg.OpExecutionContext, house: HomeResource) -> Iterator[Any]:
        """Time the workload, and archive its result file."""
        home = house.home
        outcome = time_workload(context, lambda options: reruns.time_here(home, options, context.run_id))
        assert outcome.snapshot
        with home.writing():
            metadata.log_staged(_source(workload), fetch.stage(home, outcome.snapshot))
        yield from hand_on(context, outcome.failures)

    return publishing_job(name, [time], "on this machine")


JOBS = [_job_on_this_machine(name, workload) for name, workload in BY_JOB.items()]
