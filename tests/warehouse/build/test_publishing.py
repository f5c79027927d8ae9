"""Checking a new database, swapping it in, and noticing one that is behind."""

import subprocess
import sys
from unittest import mock

import duckdb
import made_up
import polars as pl
import pytest
from driver import House
from fake_sol import submission
from made_up import write

from kernelhouse.pipeline import api
from kernelhouse.pipeline.ingest import publish
from kernelhouse.warehouse import KernelhouseError, Warehouse, schema
from kernelhouse.warehouse.build import memory
from kernelhouse.warehouse.export import export_files


def test_a_reader_neither_blocks_a_refresh_nor_sees_it(house, with_sol, sol):
    script = (
        "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only=True)\n"
        "for _ in sys.stdin: print(len(c.sql('FROM runs').fetchall()), flush=True)"
    )
    with (
        subprocess.Popen(
            [sys.executable, "-c", script, house.home.database],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            bufsize=1,
        ) as notebook,
        Warehouse(house.home.root) as opened,
    ):

        def counts():
            print(file=notebook.stdin)
            return int(notebook.stdout.readline()), opened.sql("FROM runs").height

        assert counts() == (6, 6)
        sol.submissions.append(submission(50, "delta", 0.1, 0.3))
        house.fetch()
        assert counts() == (6, 6)
        assert house.one("SELECT count(*) FROM runs") == 7


@pytest.mark.parametrize("ending", ["c.close()", "os._exit(0)"], ids=["checkpointed", "left in the log"])
def test_what_someone_wrote_to_the_warehouse_is_set_aside(house, with_sol, caplog, ending):
    assert house.home.database.stat().st_mode & 0o222 == 0
    house.home.database.chmod(0o644)
    script = (
        "import duckdb, os, sys; c = duckdb.connect(sys.argv[1]); "
        f"c.sql('CREATE TABLE mine AS SELECT 42'); {ending}"
    )
    subprocess.run([sys.executable, "-c", script, house.home.database], check=True)
    warning = house("rebuild").err
    [aside] = house.home.root.glob("warehouse-modified-*.duckdb")
    assert aside.name in warning
    with duckdb.connect(aside) as theirs:
        assert theirs.sql("FROM mine").fetchall() == [(42,)]
    caplog.clear()
    house.publish()
    assert not caplog.messages and list(house.home.root.glob("warehouse-modified-*.duckdb")) == [aside]


def test_the_warehouse_attaches_under_any_name(house, with_sol):
    with duckdb.connect() as mine:
        mine.execute(f"ATTACH '{house.home.database}' AS kh (READ_ONLY)")
        for view in schema.views():
            mine.execute(f"FROM kh.{view}").fetchall()
        assert mine.execute("USE kh; SELECT verdict FROM compare('11', '13')").fetchall() == [("slower",)]


def test_both_outputs_follow_every_change_past_a_failed_import_and_a_killed_withdrawal(house, tmp_path):
    home = house.home.root
    bad = write(tmp_path / "at-last" / "b.json", made_up.baseline(1.0))
    good = write(tmp_path / "first-run" / "e.json", made_up.evaluation(2.0))

    def published():
        exported = pl.read_parquet(home / "exports" / "latest" / "runs.parquet").height
        assert export_files.read_manifest(home / "exports" / "latest")["tables"]["runs"]["rows"] == exported
        assert house.one("SELECT count(*) FROM runs") == exported
        return exported, {name for name in ("first-run", "at-last") if name in house.home.report.read_text()}

    # An import that fails the checks is left out and blocks nothing.
    with mock.patch("kernelhouse.warehouse.model.manifest.RUN._envelope", "a fault that passes"):
        assert f"{bad.as_uri()} fails the integrity checks" in house("import", bad, status=1).err
        assert api.import_files(bad, home=home).failures
    api.import_files(good, level=1, home=home)
    assert published() == (1, {"first-run"})
    assert house.column("SELECT latency_ns FROM runs") == [2_000_000]
    assert "kernelhouse rebuild" in house("import", bad, status=1).err

    # A rebuild reads it, which changes the rows but not the archive.
    assert api.rebuild(home=home) == 2
    assert published() == (2, {"first-run", "at-last"})

    # A withdrawal that was killed before publishing is noticed, and mended by repeating it.
    with mock.patch.object(publish, "publish", side_effect=KeyboardInterrupt):
        house("withdraw", "first-run", "at-last", status=130)
    for command, status in (("score", 0), ("verify", 1)):
        assert "behind its archive" in house(command, status=status).err
    assert "behind its archive" in house("doctor", status=1).out
    api.withdraw("first-run", "at-last", home=home)
    assert published() == (0, set())
    house("verify")

    written = house.home.report.stat().st_mtime_ns
    assert api.rebuild(home=home) == 0
    assert house.home.report.stat().st_mtime_ns == written
    assert api.verify(home) == []


def test_a_file_that_fails_its_checks_does_not_replace_a_good_one(house, with_sol, sol, monkeypatch):
    sol.submissions.append(submission(50, "delta", 0.1, 0.3))
    with monkeypatch.context() as faulty, pytest.raises(KernelhouseError, match=r"another digest.*withdraw"):
        faulty.setattr("kernelhouse.warehouse.model.manifest.RUN._envelope", "a fault in the code")
        house.fetch()
    assert house.one("SELECT count(*) FROM runs") == 6


def test_a_build_or_export_that_outgrows_its_memory_gets_more(house, with_sol, tmp_path, monkeypatch):
    roomy = (house.home.exports / "latest" / "manifest.json").read_text()
    monkeypatch.setattr(memory, "_LEAST_BYTES", 4_000_000)
    house("rebuild")
    house("export", tmp_path / "tight")
    assert (tmp_path / "tight" / "manifest.json").read_text() == roomy
    monkeypatch.setattr(memory, "_ATTEMPTS", 1)
    for command in (["rebuild"], ["export", tmp_path / "too-tight"]):
        assert "Out of Memory" in house(*command, status=1).err
    assert house.one("SELECT count(*) FROM runs") == 6


def test_a_checkpoint_that_runs_out_of_memory_is_tried_again_and_a_full_disk_is_not():
    def work(limit):
        limits.append(limit)
        cause = "failed to allocate data of size 2 MiB" if len(limits) == 1 else "No space left on device"
        raise duckdb.FatalException(f"Failed to create checkpoint because of error: {cause}")

    limits = []
    with pytest.raises(duckdb.FatalException, match="No space"):
        memory.with_least_memory(work, 200_000)
    assert limits == ["200000000B", "400000000B"]


@pytest.mark.parametrize("character", "?\\")
def test_a_path_that_duckdb_cannot_use_is_named(character, tmp_path):
    file = write(tmp_path / "run" / "b.json", made_up.baseline(2.0))
    error = House(tmp_path / f"a{character}b")("import", file, status=2).err
    assert f"holds {character}" in error and "space" not in error


def test_a_database_whose_archive_has_lost_snapshots_is_set_aside(house, with_sol, tmp_path, caplog):
    next(house.home.archive.glob("snapshots/*")).unlink()
    house.load(write(tmp_path / "b.json", made_up.baseline(2.0)))
    [aside] = house.home.root.glob("warehouse-earlier-*.duckdb")
    assert aside.name in caplog.text
    with duckdb.connect(aside, read_only=True) as earlier:
        assert earlier.sql("SELECT source, count(*) FROM runs GROUP BY ALL").fetchall() == [
            ("sol-execbench", 6)
        ]
