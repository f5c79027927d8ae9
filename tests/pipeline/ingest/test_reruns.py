"""Timing for the warehouse: its locks, Ctrl-C, and the Python functions."""

import os
import signal
import subprocess
import threading

import pytest
from dagster import DagsterInstance, DagsterRunStatus
from dagster_runs import TINY_CG
from driver import PATIENCE_S, wait_for
from filelock import FileLock, Timeout

from kernelhouse.pipeline import api
from kernelhouse.warehouse.errors import InputError

ENDLESS_CG = ("--case=dense-64", "--candidates=numpy-out", "--rounds=1000000")


def interrupt(process):
    """Press Ctrl-C, which a terminal sends to the whole process group."""
    os.killpg(process.pid, signal.SIGINT)
    try:
        said = process.communicate(timeout=PATIENCE_S)[1].decode()
    finally:
        process.kill()
    assert process.returncode == 130 and "Traceback" not in said, said
    return said


def start(house, *arguments):
    return house.start(*arguments, stderr=subprocess.PIPE)


def test_while_bench_times_only_another_timing_waits_and_ctrl_c_stops_it(house):
    process = start(house, "bench", *ENDLESS_CG)
    try:
        wait_for(lambda: list(house.home.reruns.glob("cg-*.json")), "the campaign to begin")
        with FileLock(house.home.root / "writer.lock", timeout=0):
            pass
        with pytest.raises(Timeout):
            FileLock(house.home.reruns / "timing.lock", timeout=0).acquire()
    finally:
        said = interrupt(process)
    assert "Run the same command" in said


def test_ctrl_c_ends_a_run_and_dagster_shows_that_it_failed(house, sol):
    reached, done = threading.Event(), threading.Event()

    def stall(*_):
        reached.set()
        done.wait()

    sol.intercept = stall
    house.set(request_timeout_s=3600)  # So it ends only if it abandons the request.
    process = start(house, "run", "--only", "sol-execbench")
    try:
        assert reached.wait(PATIENCE_S)
        interrupt(process)
    finally:
        done.set()

    assert not house.home.database.exists()
    with DagsterInstance.from_config(str(house.home.dagster)) as dagster:
        assert [run.status for run in dagster.get_runs()] == [DagsterRunStatus.FAILURE]


def test_bench_from_python_publishes_and_keeps_a_file_if_asked(house, tmp_path):
    with pytest.raises(InputError, match="case: unknown value 'dense-65'"):
        api.bench(case="dense-65", home=house.home.root)

    outcome = api.bench(**TINY_CG, host="here", out=tmp_path / "kept.json", home=house.home.root)

    assert (outcome.complete, outcome.failures) == (True, [])
    assert house.one("SELECT DISTINCT campaign, host FROM cg_runs") == (outcome.campaign, "here")
    assert outcome.snapshot.read(outcome.snapshot.entries[0]) == (tmp_path / "kept.json").read_bytes()
    assert "--out: " in house("bench", "--case=dense-64", "--out", outcome.out, status=2).err
