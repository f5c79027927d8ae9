"""Dagster's own storage, kept in the home so that the UI shows command-line runs too."""

import logging
import os
import runpy
import shutil
import signal
import socket
import sys
import threading
import time
import warnings
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
from sqlalchemy.exc import SQLAlchemyError

from ...warehouse.errors import InputError
from ...warehouse.storage.home import Home
from . import killed_runs

log = logging.getLogger(__name__)

_HOST = "127.0.0.1"
_SWEEP_EVERY_S = 10


def prepare(home: Home) -> Path:
    """The folder for `DAGSTER_HOME`, made on first use."""
    if not home.dagster.exists():
        with home.writing():
            if not home.dagster.exists():
                # Build it in a scratch folder: Dagster cannot open a store that a kill left half made.
                (aside := home.scratch / "dagster").mkdir()
                shutil.copyfile(Path(__file__).with_name("dagster.yaml"), aside / "dagster.yaml")
                with dg.DagsterInstance.from_config(str(aside)) as instance:
                    instance.all_asset_keys()
                    instance.get_runs(limit=1)
                    instance.all_instigator_state()
                aside.rename(home.dagster)
    return home.dagster


def serve(
    home: Home, port: int, module: str = "kernelhouse.pipeline.definitions", dagster_home: Path | None = None
) -> None:
    """Run Dagster's web server and its daemon, which runs the schedule and the freshness policies."""
    if _is_listening(port):
        raise InputError(f"Port {port} is in use. Choose another with --port.")
    os.environ |= {
        "DAGSTER_HOME": str(dagster_home or prepare(home)),
        "KERNELHOUSE_HOME": str(home.root),
        # Dagster starts its services with `python -m`, which would import from the current folder.
        "PYTHONSAFEPATH": "1",
        # It then drops the first entry of sys.path, which must not be the one that has kernelhouse.
        "PYTHONPATH": os.pathsep.join(filter(None, (os.devnull, os.environ.get("PYTHONPATH")))),
    }
    # Dagster would advise `dg dev`, which needs a package and a project layout that we do not have.
    warnings.filterwarnings("ignore", "Function `dev_command`")
    # In the checkout it would warn that dagster.yaml is unused, though the home has a copy of it.
    logging.getLogger("dagster").addFilter(lambda record: "(dagster.yaml)" not in record.getMessage())
    # A script's background job ignores SIGINT, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    log.info("Starting the Dagster UI at http://%s:%d. Ctrl-C stops it.", _HOST, port)
    dagster = dg.DagsterInstance.get()
    killed_runs.mark_failed(dagster, grace_s=0)  # No run of this UI is starting yet.
    threading.Thread(target=_watch_for_killed_runs, args=(dagster,), daemon=True).start()
    threading.Thread(target=_announce, args=(port,), daemon=True).start()
    location = ("--module-name", module, "--working-directory", str(home.root))
    sys.argv = ["dagster", "dev", *location, "--host", _HOST, "--port", str(port), "--log-level", "warning"]
    started = datetime.now(UTC)
    try:
        runpy.run_module("dagster", run_name="__main__")
    finally:
        _cancel_runs(since=started)


def _cancel_runs(since: datetime) -> None:
    """Cancel the runs that this UI launched. Dagster would leave them running."""
    with dg.DagsterInstance.get() as dagster:
        alive = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
        for run in dagster.get_runs(dg.RunsFilter(statuses=alive, created_after=since)):
            if run.remote_job_origin is None or killed_runs.is_from_the_command_line(run):
                continue
            log.info("Cancelling the run %s.", run.run_id[:8])
            # Ctrl-C reaches the run as well, so it may be gone already.
            with suppress(dg.DagsterError):
                dagster.run_launcher.terminate(run.run_id)


def _watch_for_killed_runs(dagster: dg.DagsterInstance) -> None:
    while True:
        time.sleep(_SWEEP_EVERY_S)
        with suppress(OSError, SQLAlchemyError, dg.DagsterError):  # The next sweep tries again.
            killed_runs.mark_failed(dagster)


def _announce(port: int) -> None:
    while not _is_listening(port):
        time.sleep(0.2)
    log.info("Ready. The asset graph is at http://%s:%d/asset-groups", _HOST, port)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
