"""Running a Dagster job from the command line."""

import logging
import sqlite3
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg
import sqlalchemy
from dagster._core.definitions.job_base import IJob, InMemoryJob
from dagster._core.definitions.repository_definition import SINGLETON_REPOSITORY_NAME
from dagster._core.execution.api import execute_run
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin

from ...warehouse.errors import InputError, KernelhouseError
from ...warehouse.storage.home import Home
from .. import definitions
from ..definitions import INPUTS, defs, with_downstream
from . import instance, killed_runs, old_runs
from .assets import outcomes

log = logging.getLogger(__name__)

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_INTERRUPTS = ("KeyboardInterrupt", "DagsterExecutionInterruptedError", "InterruptException")


def run(home: Home, only: Sequence[str], sample: bool) -> list[str]:
    """Run the job `refresh`, for `only` some sources if any are named. Returns what failed."""
    if unknown := [name for name in only if name not in INPUTS]:
        raise InputError(f"There is no source {unknown[0]!r}. --only takes: {', '.join(INPUTS)}.")
    old_runs.kept_runs()  # A bad setting is refused before any step starts.
    selection = with_downstream([INPUTS[name] for name in only or INPUTS])
    try:
        result = _execute(home, list(selection.resolve(defs.resolve_asset_graph())), sample)
    except (sqlite3.OperationalError, sqlalchemy.exc.OperationalError) as error:
        raise KernelhouseError(
            f"Dagster could not write its history in {home.dagster}: {getattr(error, 'orig', error)}. "
            "Make room and run the command again."
        ) from None
    return failures(result)


def _execute(home: Home, assets: list[dg.AssetKey], sample: bool) -> dg.JobExecutionResult:
    resources = {"house": {"config": {"path": str(home.root)}}, "upstreams": {"config": {"sample": sample}}}
    job = defs.resolve_job_def("refresh").get_subset(asset_selection=set(assets))
    with dg.DagsterInstance.from_config(str(instance.prepare(home))) as dagster:
        killed_runs.mark_failed(dagster)
        return execute(dagster, InMemoryJob(job), definitions.__name__, {"resources": resources}, {})


def execute(
    dagster: dg.DagsterInstance, job: IJob, module: str, config: Mapping[str, Any], tags: Mapping[str, str]
) -> dg.JobExecutionResult:
    """Run a job of `module` in this process, with its own executor.

    The UI can retry only a run that names its code location, which Dagster's public functions leave out.
    """
    definition, run_id = job.get_definition(), str(uuid.uuid4())
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(module), SINGLETON_REPOSITORY_NAME)
    with killed_runs.alive(dagster, run_id):
        run = dagster.create_run_for_job(
            definition,
            run_id=run_id,
            run_config={**config, **QUIET},
            tags={**tags, **killed_runs.FROM_THE_COMMAND_LINE},
            asset_selection=definition.asset_selection,
            remote_job_origin=RemoteJobOrigin(repository, definition.name),
        )
        return execute_run(job, run, dagster)


def failures(result: dg.JobExecutionResult) -> list[str]:
    """What went wrong in a run, in words. A check that only warns is logged.

    Dagster catches Ctrl-C to end the run, so this raises `KeyboardInterrupt` again.
    """
    endings = [event.job_failure_data.error for event in result.all_events if event.is_job_failure]
    # DuckDB turns Ctrl-C into an error of its own, so that Dagster sees only a step that failed.
    endings += [event.step_failure_data.error for event in result.get_step_failure_events()]
    if any(map(_is_interrupt, endings)):
        raise KeyboardInterrupt
    for check in result.get_asset_check_evaluations():
        warns = not check.passed and check.severity == dg.AssetCheckSeverity.WARN
        if warns and check.check_name != "no_findings":
            log.warning("%s", outcomes.explain(str(check.description), outcomes.rows(check.metadata)))
    found = []
    for event in result.get_step_failure_events():
        error, explained = event.step_failure_data.error, event.step_failure_data.user_failure_data
        cause = error and (error.cause or error).message.strip().removeprefix("WorkerLost: ")
        found.append((explained and explained.description) or f"The step {event.step_key} failed: {cause}")
    # A step and its check fail in the same words.
    return list(dict.fromkeys(found)) or (
        [] if result.success else ["The run failed; the Dagster UI shows its log."]
    )


def _is_interrupt(error: Any) -> bool:
    """True if Ctrl-C is among the causes of an error that Dagster recorded."""
    if not error:
        return False
    stopped_query = error.message.strip() == "RuntimeError: Query interrupted"
    return stopped_query or error.cls_name in _INTERRUPTS or _is_interrupt(error.cause)
