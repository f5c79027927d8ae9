"""Marking as failed the Dagster runs whose process was killed. Dagster would show them as started for ever.

A run's process holds a lock file named after the run, which the OS frees when the process dies.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

# A command-line run holds its lock from start to end, so a free lock means that it is dead.
# Other runs, and retries that inherit this tag, are unlocked for some seconds, and get `GRACE_S`.
FROM_THE_COMMAND_LINE = {"kernelhouse/launched_by": "command line"}
GRACE_S = 60.0
_UNFINISHED = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


@contextmanager
def alive(dagster: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """Hold the run's lock, which shows that its process is alive. Calls may nest."""
    if dagster.is_ephemeral:
        yield
        return
    path = _lock_path(dagster, run_id)
    lock = FileLock(path, is_singleton=True)
    with lock:
        try:
            yield
        finally:
            if lock.lock_counter == 1:
                path.unlink(missing_ok=True)


def is_from_the_command_line(run: dg.DagsterRun) -> bool:
    return FROM_THE_COMMAND_LINE.items() <= run.tags.items() and run.parent_run_id is None


def mark_failed(dagster: dg.DagsterInstance, grace_s: float = GRACE_S) -> None:
    """Fail each unfinished run that has no process, and has logged nothing for `grace_s` seconds."""
    for record in dagster.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run, path = record.dagster_run, _lock_path(dagster, record.dagster_run.run_id)
        try:
            with FileLock(path, timeout=0):
                dead = is_from_the_command_line(run) or _silence_s(dagster, record) >= grace_s
                # It may have ended since it was listed.
                if dead and (current := dagster.get_run_by_id(run.run_id)) and not current.is_finished:
                    dagster.report_run_failed(current, "The run's process was killed.")
                path.unlink(missing_ok=True)
        except Timeout:
            continue


def _silence_s(dagster: dg.DagsterInstance, record: dg.RunRecord) -> float:
    last = dagster.get_records_for_run(record.dagster_run.run_id, limit=1, ascending=False).records
    return time.time() - (last[0].timestamp if last else record.create_timestamp.timestamp())


def _lock_path(dagster: dg.DagsterInstance, run_id: str) -> Path:
    return Path(dagster.root_directory, "running", f"{run_id}.lock")
