"""The cache of normalized snapshots: it costs what changed, proves itself whole, and blocks nothing."""

import os
import shutil
import time
from unittest import mock

import made_up
import memory_hog
import pytest
from driver import ROOT
from fake_sol import submission
from made_up import write

from kernelhouse import sources
from kernelhouse.pipeline.ingest import fetch
from kernelhouse.sources import registry
from kernelhouse.sources.sol.runs import Contest
from kernelhouse.warehouse import schema
from kernelhouse.warehouse.storage import parts, workers
from kernelhouse.warehouse.storage.archive import Archive
from kernelhouse.warehouse.storage.database import Database
from kernelhouse.warehouse.storage.durable import code_digest
from kernelhouse.warehouse.storage.staging import Staging


def everything(house):
    """Every view, and the boards as of every snapshot."""
    with Database(house.home) as db:
        numbers = db.sql("SELECT number FROM snapshots").column()
        names = [*schema.views(), *(f"leaderboard_as_of({number})" for number in numbers[::3])]
        return {name: sorted(map(repr, db.sql(f"FROM {name}").table()[1])) for name in names}


def stage(house, normalize=registry.normalize, version="1"):
    with house.home.writing():
        return Staging(house.home, normalize, version).stage(Archive(house.home.archive).snapshots())


def test_a_fetch_stages_only_the_parts_and_rows_that_changed(house, sol):
    read = []

    def normalize(snapshot, sink):
        read.append(snapshot.entries[0].part)
        registry.normalize(snapshot, sink)

    house.fetch(publish=False)
    before = stage(house, normalize)["fetch-sol-execbench"].count("runs")
    read.clear()
    house.fetch(publish=False)
    stage(house, normalize)
    assert read == []

    for n in range(8):
        sol.submissions.append(submission(50 + n, "alpha", 0.1, 0.3))
        house.fetch(publish=False)
        series = stage(house, normalize)["fetch-sol-execbench"]
    assert set(read) <= {"", "1"}
    assert series.count("runs") == before + 8
    assert len(series.files("runs")) < 4

    sol.submissions.append(submission(99, "alpha", 0.1, 0.3, a_new_field=1))
    house.fetch(publish=False)
    with mock.patch.object(Contest, "run", autospec=True, side_effect=Contest.run) as made:
        stage(house, normalize)
    assert 99 in [call.args[2] for call in made.call_args_list]
    assert made.call_count <= 6  # It, and one row of each board and group; the kernel has 18.

    read.clear()
    stage(house, normalize, version="another parser")
    assert "2" in read


def test_a_cache_with_lost_or_altered_files_is_noticed_and_made_again(house, with_sol, sol, tmp_path):
    for pattern, spoil in (("*/runs-*", os.unlink), ("*/spans-*", lambda path: path.write_bytes(b"PAR1"))):
        spoil(path := next(house.home.staging.glob(pattern)))
        assert str(path) in house("verify", status=1).err
        assert (
            stage(house, version=code_digest(sources.__path__[0]))["fetch-sol-execbench"].count("runs") >= 6
        )
        assert not path.exists()
    for path in house.home.staging.glob("*/*"):
        path.unlink()
    assert "index.json" in house("verify", status=1).err
    shutil.rmtree(house.home.exports)  # `load` would leave both outputs behind the database.
    house.home.report.unlink()
    house.load(write(tmp_path / "run" / "b.json", made_up.baseline(2.0)))
    assert house.one("SELECT count(*) FROM runs") == 7
    house("verify")


def test_normalizing_in_several_processes_gives_the_same_rows(house, with_sol, monkeypatch):
    before = everything(house)

    def one_then_wait(normalize, share, *rest):
        def tasks():
            yield next(claimed := iter(share))
            while len(list(share.claims.iterdir())) < 2:
                time.sleep(0.01)
            yield from claimed

        return parts.run_tasks(normalize, tasks(), *rest)

    # Or this process would be done before the other has started.
    monkeypatch.setattr(workers, "run_tasks", one_then_wait)
    monkeypatch.setattr(workers, "BYTES_PER_WORKER", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    house.publish(ignore_cache=True)
    assert len(list(house.home.staging.glob("*/problems-*"))) == 2
    assert everything(house) == before


def out_of_memory_on_big_files(snapshot, sink):
    registry.normalize(snapshot, sink)
    if "big" in snapshot.entries[0].url:
        raise MemoryError


@pytest.mark.parametrize("killed", [True, False])
def test_a_file_that_exhausts_memory_is_left_out_and_blocks_nothing(
    house, tmp_path, monkeypatch, caplog, killed
):
    normalize = out_of_memory_on_big_files
    if killed:
        normalize = memory_hog.normalize
        monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
        monkeypatch.setattr(workers, "LARGEST_FILE_IN_PROCESS", 600)
    monkeypatch.setattr(
        fetch, "staging", lambda home: Staging(home, normalize, code_digest(sources.__path__[0]))
    )
    big = write(tmp_path / "big" / "b.json", made_up.baseline(*[1.0] * 9))
    small = write(tmp_path / "small" / "b.json", made_up.baseline(2.0))
    error = house("import", big, small, status=1).err
    assert big.as_uri() in error and "memory" in error and "withdraw" in error
    caplog.clear()
    assert house.publish().failures == []
    assert "is left out" in caplog.text
    assert house.one("SELECT count(*) FROM runs") == 1
    assert big.as_uri() in house("verify", status=1).err


def test_a_reader_that_is_killed_once_loses_nothing(house, sol, tmp_path, monkeypatch):
    house.fetch(publish=False)
    monkeypatch.setenv("DIED", str(tmp_path / "died"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
    monkeypatch.setattr(workers, "LARGEST_FILE_IN_PROCESS", 0)
    series = stage(house, memory_hog.dies_once)["fetch-sol-execbench"]
    assert (tmp_path / "died").exists()
    assert (series.failures, series.count("runs")) == ({}, 11)


def test_a_part_that_could_not_be_read_is_tried_again_by_the_next_fetch(house, sol):
    def unstorable(snapshot, sink):
        registry.normalize(snapshot, sink)
        if snapshot.entries[0].part == "1":
            sink.notice(5, "A kind must be text.")

    first, same = house.fetch(publish=False), house.fetch(publish=False)
    series = stage(house, unstorable)["fetch-sol-execbench"]
    assert set(series.failures) == {first.id, same.id}
    last = house.fetch(publish=False)
    series = stage(house)["fetch-sol-execbench"]
    assert last.id not in series.failures
    assert [series.first_rows(snapshot, {"runs": 0})["runs"][0] for snapshot in (same, last)] == [2, 11]
