"""Dagster's own storage, kept in the home so that the UI shows command-line runs too."""

import logging
import os
import shutil
import socket
import sys
from pathlib import Path
from typing import NoReturn

from dagster import DagsterInstance

from ..warehouse.errors import InputError
from ..warehouse.home import Home

log = logging.getLogger(__name__)


def prepare(home: Home) -> Path:
    """The folder for `DAGSTER_HOME`, made on first use."""
    if not home.dagster.exists():
        with home.writing():
            if not home.dagster.exists():
                # Made aside: Dagster cannot open a store whose tables a kill left half made.
                (aside := home.scratch / "dagster").mkdir()
                shutil.copyfile(Path(__file__).with_name("dagster.yaml"), aside / "dagster.yaml")
                with DagsterInstance.from_config(str(aside)) as instance:
                    instance.all_asset_keys()
                    instance.get_runs(limit=1)
                    instance.all_instigator_state()
                aside.rename(home.dagster)
    return home.dagster


def serve(home: Home, port: int) -> NoReturn:
    """Become Dagster's web server and its daemon, which runs the schedule and the freshness policies."""
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            raise InputError(f"Port {port} is in use. Choose another with --port.")
    os.environ |= {
        "DAGSTER_HOME": str(prepare(home)),
        "KERNELHOUSE_HOME": str(home.root),
        # Dagster would advise `dg dev`, which needs a package and a project layout that we do not have.
        "PYTHONWARNINGS": "ignore:Function `dev_command`",
    }
    log.info("Starting the Dagster UI at http://127.0.0.1:%d. Ctrl-C stops it.", port)
    location = ("--module-name", "kernelhouse.pipeline.definitions")
    options = ("--host", "127.0.0.1", "--port", str(port), "--log-level", "warning")
    os.execv(sys.executable, [sys.executable, "-P", "-m", "dagster", "dev", *location, *options])
