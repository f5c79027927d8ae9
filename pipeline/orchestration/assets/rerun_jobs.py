"""The jobs that rerun KernelBench and PyC.

They execute fetched code, so they are made of ops and not of assets: "Materialize all", `kernelhouse run`
and the schedule can never reach them.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dagster import (
    AssetKey,
    AssetMaterialization,
    Config,
    In,
    JobDefinition,
    Nothing,
    OpDefinition,
    OpExecutionContext,
    Out,
    Output,
    job,
    op,
)
from pydantic import Field

from ....kernels.api import WorkloadOptions
from ....kernels.kernelbench.method import MODES, PRECISIONS
from ....warehouse import markup
from ...ingest import fetch, reruns
from . import metadata, outcomes, outputs, retries, upstreams, warehouse
from .kernels import given_options
from .resources import HomeResource

log = logging.getLogger(__name__)

AFTER = {"after": In(Nothing)}
_PARTLY_FAILED = "Part of the rerun failed. The rest is kept."


class RepositoryConfig(Config):
    repo: str | None = Field(
        default="",
        description="A git address, a clone or a plain folder, whose code is executed. "
        "Default: KERNELHOUSE_KERNELBENCH_REPO or KERNELHOUSE_PYC_REPO, or else upstream.",
    )
    revision: str | None = Field(default="", description="A commit, in quotes, or a branch. Default: HEAD.")
    timeout: int | None = Field(
        default=0, description="Seconds for one problem or program. 0 is the default."
    )
    sandbox: bool = Field(
        default=True, description="Confine the code. False puts your files and the network in its reach."
    )
    host: str | None = Field(
        default="", description="This machine's name in the results. Default: its host name."
    )


class KernelBenchConfig(RepositoryConfig):
    """The options of `kernelhouse rerun kernelbench`. An empty one has its default."""

    level: str | None = Field(default="", description='In quotes, such as "1,2". Default: all but level 4.')
    problem: str | None = Field(default="", description="Such as 1/42,2/1-10.")
    mode: str | None = Field(default="", description=f"One of {', '.join(MODES)}. Default: eager.")
    precision: str | None = Field(default="", description=f"One of {', '.join(PRECISIONS)}. Default: fp32.")
    trials: int | None = Field(default=0, description="A fixed count. 0 stops once the mean is steady.")
    device: str | None = Field(default="", description="cuda or cpu. Default: cuda.")
    inputs: str | None = Field(
        default="", description="Where inputs are made: device, or cpu as upstream does."
    )
    audit: bool = Field(default=True, description="Audit each problem, and count its FLOPs and bytes.")
    baseline: str | None = Field(default="", description="Where to write upstream's baseline file as well.")


class PycConfig(RepositoryConfig):
    """The options of `kernelhouse rerun pyc`. An empty one has its default."""

    kernel: str | None = Field(
        default="", description="Comma-separated names from the manifest. Default: all."
    )


@dataclass(frozen=True)
class FetchedWorkload:
    """A workload that runs a repository's code."""

    name: str
    title: str
    config: type[Config]

    @property
    def source(self) -> str:
        return f"{self.name}-local"

    @property
    def job_name(self) -> str:
        return f"rerun_{self.name}"

    def time(
        self, context: OpExecutionContext, timer: Callable[[WorkloadOptions], reruns.Rerun]
    ) -> reruns.Rerun:
        """Run the campaign that the op's configuration describes. Fails at once if it gives no result."""
        causes: list[str] = []
        outcome = None
        with outcomes.catching(context, causes):
            outcome = timer(reruns.WORKLOADS[self.name].parse(given_options(context.op_config)))
            log.info("%s", markup.terminal(outcome.summary, keep="\n"))
            causes += outcome.failures
        facts = {"campaign": outcome.campaign} if outcome else {}
        outcomes.record_attempt(
            context, upstreams.keys(self.source)[1], "rerun", self.source, causes, **facts
        )
        if not (outcome and outcome.complete):
            raise outcomes.failure(f"The rerun of {self.title} gave no result.", causes)
        return outcome

    def job(self, steps: Sequence[OpDefinition], where: str, **more: Any) -> JobDefinition:
        """A job that runs `steps` in order, and publishes."""
        description = (
            f"Time {self.title} {where}, publish and export. It executes the code of the repository that "
            "the launchpad names."
        )

        @job(name=self.job_name, description=description, **more)
        def rerun() -> None:
            done = steps[0]()
            for step in (*steps[1:], publish_rerun):
                done = step(after=done)

        return rerun


WORKLOADS = (
    FetchedWorkload("kernelbench", "KernelBench's reference models", KernelBenchConfig),
    FetchedWorkload("pyc", "PyC's kernels", PycConfig),
)


@op(ins=AFTER, out=Out(Nothing))
def publish_rerun(context: OpExecutionContext, house: HomeResource) -> None:
    """Publish, and bring the pages of the assets up to date."""
    home = house.home
    causes, views = warehouse.publish_views(context, home)
    attempts = outcomes.attempts(context, context.run_id)
    verdicts = [reruns.verdicts(home, one["campaign"].value) for one in attempts if "campaign" in one]
    for line in verdicts:
        log.info("%s", line)
    [source] = [workload.source for workload in WORKLOADS if workload.job_name == context.job_name]
    staged = upstreams.staged_result(context, home, source, verdicts)
    for result in (staged, *views, outputs.export_result(home), outputs.report_result(home)):
        assert isinstance(result.asset_key, AssetKey)
        context.log_event(AssetMaterialization(result.asset_key, metadata=result.metadata))
    if retries.failure_stops_the_run(context):
        causes = [row["cause"] for attempt in attempts for row in outcomes.rows(attempt)]
    if causes:
        raise outcomes.failure(_PARTLY_FAILED, causes)


def hand_on(context: OpExecutionContext, causes: Sequence[str]) -> Iterator[Output[None]]:
    """End a step: let the next one start, and fail if there are causes."""
    yield Output(None)
    # Where a failed step would stop the publishing, `publish_rerun` fails the run afterwards.
    if causes and not retries.failure_stops_the_run(context):
        raise outcomes.failure(_PARTLY_FAILED, causes)


def _job_on_this_machine(workload: FetchedWorkload) -> JobDefinition:
    @op(
        name=f"time_{workload.name}",
        config_schema=workload.config.to_config_schema().as_field(),
        out=Out(Nothing),
    )
    def time(context: OpExecutionContext, house: HomeResource) -> Iterator[Any]:
        """Time the workload, and archive its result file."""
        home = house.home
        outcome = workload.time(context, lambda options: reruns.time_here(home, options, context.run_id))
        assert outcome.snapshot
        with home.writing():
            metadata.log_staged(workload.source, fetch.stage(home, outcome.snapshot))
        yield from hand_on(context, outcome.failures)

    return workload.job([time], "on this machine")


JOBS = [_job_on_this_machine(workload) for workload in WORKLOADS]
