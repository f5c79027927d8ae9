"""Real processes that are killed, run out of room, or meet each other."""

import os
import random
import resource
import signal
import subprocess
import threading
import time

import made_up
import zstandard
from fake_sol import kernel, submission

from kernelhouse.warehouse.storage.archive import Archive

RUN = ("run", "--only", "sol-execbench,kernelbench")
DIGESTS = "SELECT run_digest FROM runs"


def kill(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def test_a_fetch_killed_half_way_is_kept_and_resumed(house, sol):
    reached, killed = threading.Event(), threading.Event()

    def stall(handler, _):
        if handler.path == "/kernels/2" and not killed.is_set():
            reached.set()
            killed.wait()

    sol.intercept = stall
    process = house.start("run", "--only", "sol-execbench")
    assert reached.wait(300)
    kill(process)
    killed.set()
    house("rebuild")
    assert house.one("SELECT complete, runs FROM snapshots") == (False, 5)

    sol.requests.clear()
    house.process("run", "--only", "sol-execbench")
    assert "/kernels/1" not in [path for path, _ in sol.requests]
    assert house.one("SELECT count(*) FROM runs") == 6


def test_kills_at_random_moments_lose_nothing(house, sol, tmp_path):
    """`make soak` runs this with 50 kills. Upstream forgets each row as soon as we have archived it."""
    kills, rng = int(os.environ.get("KERNELHOUSE_SOAK_KILLS", "3")), random.Random(0)
    sol.kernels |= {id: kernel(id, f"{id:03d}_more") for id in range(3, 30)}
    repository = made_up.Repository(tmp_path / "repo")
    files = {"KernelBench/level1/1_Problem.py": made_up.problem(8)}
    repository.commit(
        "2025-01-01", files | {"results/timing/box/baseline_time_torch.json": made_up.baseline(1.0)}
    )
    house.set(kernelbench_repo=repository.path, request_interval_s=0.005)
    start = time.monotonic()
    house.process(*RUN)
    whole_run = time.monotonic() - start

    published, archived, landed, attempt = set(house.column(DIGESTS)), set(), 0, 0
    while landed < kills:
        attempt += 1
        sol.submissions.append(fresh := submission(1000 + attempt, f"user-{attempt}", 0.3, 0.1))
        repository.commit("2025-01-02", {"README.md": str(attempt).encode()})
        process = house.start(*RUN)
        try:
            assert process.wait(rng.uniform(0.1, 1) * whole_run) == 0
        except subprocess.TimeoutExpired:
            kill(process)
            landed += 1
        assert published <= (published := set(house.column(DIGESTS)))
        noted = b"".join(path.read_bytes() for path in house.home.archive.glob("journals/*"))
        noted += " ".join(
            e.sha256 for s in Archive(house.home.archive).snapshots() for e in s.entries
        ).encode()
        pages = [
            path.stem
            for path in house.home.archive.glob("blobs/*/[!.]*")
            if f'"user-{attempt}"'.encode() in zstandard.decompress(path.read_bytes())
        ]
        if any(page.encode() in noted for page in pages):
            archived.add(fresh["username"])
            sol.submissions.remove(fresh)

    house.process(*RUN)
    house("verify")
    assert published <= set(house.column(DIGESTS))
    assert {f"user-{n}" for n in range(1, attempt + 1)} <= set(
        house.column("SELECT implementation FROM runs")
    )
    assert not [*house.home.root.glob("warehouse-modified-*"), *house.home.archive.glob("journals/*")]
    print(
        f"{landed} kills in {attempt} runs; {len(archived)} rows survive only in the archive, "
        "and none was lost"
    )


def test_a_disk_that_fills_leaves_the_last_warehouse(house, sol):
    house.fetch()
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


def test_two_runs_at_once_take_turns(house, sol):
    processes = [house.start("run", "--only", "sol-execbench", stderr=subprocess.PIPE) for _ in range(2)]
    errors = [process.communicate(timeout=600)[1].decode() for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    paths = [path for path, _ in sol.requests]
    assert paths[: len(paths) // 2] == paths[len(paths) // 2 :]
    assert [snapshot.number for snapshot in Archive(house.home.archive).snapshots()] == [1, 2]
    assert house.one("SELECT count(*) FROM runs") == 6
