"""`kernelhouse ui` as a real process."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import pytest
import requests
from dagster import DagsterInstance, DagsterRunStatus
from driver import ROOT
from fleet_services import free_port

from kernelhouse.pipeline.orchestration import instance, killed_runs

ASSETS = "{ assetNodes { assetKey { path } } }"
# A run that is killed in its first step, outside `kernelhouse run`, as the UI's runs are with the UI.
KILLED_RUN = """
import os, signal, sys
from dagster import DagsterInstance
from kernelhouse.pipeline import definitions
from kernelhouse.pipeline.orchestration import launch
from kernelhouse.pipeline.orchestration.assets import upstreams
upstreams.fetch = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
job = definitions.defs.resolve_job_def("fetch")
job.execute_in_process(launch.QUIET, DagsterInstance.from_config(sys.argv[1]))
"""


def as_a_background_job():
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@pytest.mark.slow
def test_the_ui_fails_a_killed_run_serves_the_assets_quietly_and_stops_whole(house, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "src"))  # Dagster would drop it, as the first entry.
    folder = str(instance.prepare(house.home))
    subprocess.run([sys.executable, "-P", "-c", KILLED_RUN, folder], env=house.environment, check=False)
    dagster = DagsterInstance.from_config(folder)
    [killed] = dagster.get_runs()
    assert killed.status == DagsterRunStatus.STARTED
    with killed_runs.alive(dagster, killed.run_id):  # While a process has it, it is left alone.
        killed_runs.mark_failed(dagster, grace_s=0)
    assert not dagster.get_run_by_id(killed.run_id).is_finished

    port = free_port()
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    ui = house.start("ui", "--port", port, cwd=ROOT, preexec_fn=as_a_background_job, **output)
    try:
        said = [ui.stdout.readline(), ui.stdout.readline()]
        assert [line.split()[0] for line in said] == ["Starting", "Ready."], said
        assert dagster.get_run_by_id(killed.run_id).status == DagsterRunStatus.FAILURE
        reply = requests.post(f"http://127.0.0.1:{port}/graphql", json={"query": ASSETS}, timeout=120).json()
        assert {"assetKey": {"path": ["outputs", "report"]}} in reply["data"]["assetNodes"]

        ui.send_signal(signal.SIGTERM)
        # The pipe closes only when every process that inherited it has ended.
        rest, _ = ui.communicate(timeout=120)
        assert (ui.returncode, rest) == (0, "")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(ui.pid, signal.SIGKILL)


def test_a_port_in_use_is_refused(house):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert f"Port {port} is in use" in house("ui", "--port", port, status=2).err
