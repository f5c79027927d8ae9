"""Deleting old runs from Dagster's history, if the user has set how many to keep."""

import os
from pathlib import Path

import dagster as dg

from ...warehouse.errors import InputError
from ...warehouse.storage.home import Home

SETTING = "KERNELHOUSE_DAGSTER_RUNS"


def kept_runs() -> int:
    """How many runs to keep. 0 keeps all."""
    if not (text := os.environ.get(SETTING, "").strip() or "0").isdecimal():
        raise InputError(f"{SETTING} ({text!r}) should be a whole number. Correct it, or unset it.")
    return int(text)


def delete(dagster: dg.DagsterInstance, home: Home) -> None:
    """Keep the newest runs, and the last to make each asset. A history outside the home is left alone."""
    if dagster.is_ephemeral or Path(dagster.root_directory) != home.dagster or not (kept := kept_runs()):
        return
    latest = {record.asset_entry.last_run_id for record in dagster.get_asset_records()}
    runs = dagster.get_runs()
    # Dagster cannot retry a retry without the runs that came before it.
    retried = {run.root_run_id for run in runs[:kept]}
    for run in runs[kept:]:
        if run.is_finished and run.run_id not in latest and (run.root_run_id or run.run_id) not in retried:
            dagster.delete_run(run.run_id)
            # Dagster empties the run's SQLite file, but leaves it at its size.
            for path in (home.dagster / "history" / "runs").glob(f"{run.run_id}.db*"):
                path.unlink(missing_ok=True)
