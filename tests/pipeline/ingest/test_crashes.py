"""Real processes that are killed, run out of room, or meet each other."""

import resource
import subprocess
import threading

import pytest
from driver import kill
from fake_sol import submission

from kernelhouse.warehouse.storage.archive import Archive


@pytest.mark.slow
def test_a_fetch_killed_half_way_is_kept_and_resumed(house, sol):
    reached, killed = threading.Event(), threading.Event()

    def stall(handler, _):
        if handler.path == "/kernels/2" and not killed.is_set():
            reached.set()
            killed.wait()

    sol.intercept = stall
    process = house.with_report_scripts().start("run", "--only", "sol-execbench")
    assert reached.wait(300)
    kill(process)
    killed.set()
    house("rebuild")
    assert house.one("SELECT complete, runs FROM snapshots") == (False, 5)

    sol.requests.clear()
    house.process("run", "--only", "sol-execbench")
    assert "/kernels/1" not in [path for path, _ in sol.requests]
    assert house.one("SELECT count(*) FROM runs") == 6


def test_a_disk_that_fills_leaves_the_last_warehouse(house, with_sol, sol):
    sol.submissions.append(submission(50, "delta", 0.1, 0.3))
    house.fetch(publish=False)
    # A limit on file size fails a write as a full disk does: here in staging, then in the build.
    for limit in (1000, 300_000):
        done = house.process(
            "rebuild", status=1, preexec_fn=lambda n=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (n, n))
        )
        assert "too large" in done.err
        assert house.one("SELECT count(*) FROM runs") == 6
    house("rebuild")
    assert house.one("SELECT count(*) FROM runs") == 7
    assert not house.home.scratch.exists()


@pytest.mark.slow
def test_two_runs_at_once_take_turns(house, sol):
    house.with_report_scripts()
    processes = [house.start("run", "--only", "sol-execbench", stderr=subprocess.PIPE) for _ in range(2)]
    errors = [process.communicate(timeout=600)[1].decode() for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    paths = [path for path, _ in sol.requests]
    assert paths[: len(paths) // 2] == paths[len(paths) // 2 :]
    assert [snapshot.number for snapshot in Archive(house.home.archive).snapshots()] == [1, 2]
    assert house.one("SELECT count(*) FROM runs") == 6
