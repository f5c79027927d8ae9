"""Running the Dagster job from the command line."""

import logging
import sqlite3
from collections.abc import Sequence

import sqlalchemy
from dagster import (
    AssetCheckSeverity,
    AssetKey,
    DagsterInstance,
    DagsterRunStatus,
    ExecuteInProcessResult,
    JobExecutionResult,
    RunsFilter,
    TableMetadataValue,
)

from ..warehouse.errors import InputError, KernelhouseError
from ..warehouse.storage.home import Home
from . import instance
from .definitions import INPUTS, defs, with_downstream

log = logging.getLogger(__name__)

_FROM_THE_COMMAND_LINE = {"kernelhouse/launched_by": "command line"}
_FAULTS_SHOWN = 3


def run(home: Home, only: Sequence[str], sample: bool) -> list[str]:
    """Run the job `refresh`, for `only` some sources if any are named. Returns what failed."""
    if unknown := [name for name in only if name not in INPUTS]:
        raise InputError(f"There is no source {unknown[0]!r}. --only takes: {', '.join(INPUTS)}.")
    selection = with_downstream([INPUTS[name] for name in only or INPUTS])
    try:
        with home.writing():
            return failures(_execute(home, list(selection.resolve(defs.resolve_asset_graph())), sample))
    except (sqlite3.OperationalError, sqlalchemy.exc.OperationalError) as error:
        raise KernelhouseError(
            f"Dagster could not write its history in {home.dagster}: {getattr(error, 'orig', error)}. "
            "Make room and run the command again."
        ) from None


def _execute(home: Home, assets: list[AssetKey], sample: bool) -> ExecuteInProcessResult:
    with DagsterInstance.from_config(str(instance.prepare(home))) as dagster:
        # We hold the lock, so a command-line run that still looks alive was killed.
        alive = [DagsterRunStatus.NOT_STARTED, DagsterRunStatus.STARTING, DagsterRunStatus.STARTED]
        for killed in dagster.get_runs(RunsFilter(statuses=alive, tags=_FROM_THE_COMMAND_LINE)):
            dagster.report_run_failed(killed, "Its process was killed.")
        return defs.resolve_job_def("refresh").execute_in_process(
            run_config={
                "resources": {
                    "house": {"config": {"path": str(home.root)}},
                    "upstreams": {"config": {"sample": sample}},
                },
                "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
            },
            instance=dagster,
            asset_selection=assets,
            tags=_FROM_THE_COMMAND_LINE,
            raise_on_error=False,
        )


def failures(result: ExecuteInProcessResult | JobExecutionResult) -> list[str]:
    """What went wrong in a run, in words. A check that only warns is logged."""
    found = []
    for event in result.get_step_failure_events():
        error = event.step_failure_data.error
        cause = error and (error.cause or error).message.strip().partition(": ")[2]
        found.append(f"The step {event.step_key} failed: {cause}")
    for check in result.get_asset_check_evaluations():
        if not check.passed and isinstance(at_fault := check.metadata.get("at fault"), TableMetadataValue):
            rows = ["  ".join(map(str, record.data.values())) for record in at_fault.records[:_FAULTS_SHOWN]]
            if check.severity == AssetCheckSeverity.ERROR:
                found.append("\n  ".join([str(check.description), *rows]))
            elif check.check_name != "no_findings":
                log.warning("%s", "\n  ".join([str(check.description), *rows]))
    return found or ([] if result.success else ["The run failed; the Dagster UI shows its log."])
