"""Processes killed at random moments. `make soak` runs this."""

import hashlib
import os
import random
import shutil
import subprocess
import time
from collections import Counter

import duckdb
import made_up
import zstandard
from driver import ROOT, kill
from fake_sol import kernel, submission

from kernelhouse.warehouse.storage.archive import Archive

V1 = ROOT / "tests" / "promises" / "v1"
RUN = ("run", "--only", "sol-execbench,kernelbench")
DIGESTS = "SELECT run_digest FROM runs"
KILLS = int(os.environ.get("KERNELHOUSE_SOAK_KILLS", "50"))


def test_kills_at_random_moments_lose_nothing(house, sol, tmp_path):
    """Upstream forgets each row as soon as we have archived it."""
    rng = random.Random(0)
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
    while landed < KILLS:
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


def test_imports_withdrawals_and_upgrades_killed_at_random_moments_lose_nothing(house, tmp_path):
    rng = random.Random(1)
    shutil.copytree(V1 / "archive", house.home.archive)

    def downgrade():
        house.home.database.unlink(missing_ok=True)
        (house.home.root / "published.json").unlink(missing_ok=True)
        house.home.database.write_bytes(
            old := zstandard.decompress((V1 / "warehouse.duckdb.zst").read_bytes())
        )
        (house.home.root / "published.json").write_text(hashlib.sha256(old[: 3 * 4096]).hexdigest())

    downgrade()
    start = time.monotonic()
    house.process("find")
    whole_change = time.monotonic() - start
    original, imported, landed, attempt = set(house.column(DIGESTS)), [], Counter(), 0
    while landed.total() < KILLS:
        attempt += 1
        kind = ("import", "upgrade", "import", "withdraw")[attempt % 4]
        if kind == "import":
            imported.append(f"run-{attempt}")
            words = ["import", made_up.write(tmp_path / imported[-1] / "b.json", made_up.baseline(attempt))]
        elif kind == "withdraw":
            words = ["withdraw", imported.pop(0)] if imported else ["rebuild"]
        else:
            downgrade()
            words = ["find"]
        process = house.start(*words)
        try:
            assert process.wait(rng.uniform(0.05, 0.9) * whole_change) == 0
        except subprocess.TimeoutExpired:
            kill(process)
            landed[kind] += 1
            with duckdb.connect() as connection:
                connection.execute(f"ATTACH '{house.home.database}' AS home (READ_ONLY); USE home")
                assert len(connection.sql(DIGESTS).fetchall()) >= len(original)
            house(*words)
        assert original <= set(house.column(DIGESTS))
        assert set(
            house.column("SELECT details ->> 'name' AS name FROM runs WHERE name LIKE 'run-%'")
        ) == set(imported)
    house("import", made_up.write(tmp_path / "last" / "b.json", made_up.baseline(0.5)))
    house("verify")
    assert not [*house.home.root.glob("warehouse-modified-*")]
    print(f"Kills in {attempt} changes: {dict(landed)}; nothing was lost")
