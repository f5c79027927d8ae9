"""`kernelhouse ui` as a real process."""

import os
import signal
import socket
import subprocess
from contextlib import suppress

import requests
from driver import ROOT

ASSETS = "{ assetNodes { assetKey { path } } }"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def as_a_background_job():
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def test_the_ui_serves_the_assets_quietly_and_stops_whole(house):
    port = free_port()
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    ui = house.start("ui", "--port", port, cwd=ROOT, preexec_fn=as_a_background_job, **output)
    try:
        said = [ui.stdout.readline(), ui.stdout.readline()]
        assert [line.split()[0] for line in said] == ["Starting", "Ready."], said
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
