"""The archive, publishing, snapshots and their checks."""

import json
import shutil
import subprocess
import sys

import duckdb
import made_up
import polars as pl
import pytest
from driver import House
from fake_sol import submission
from made_up import write

from kernelhouse.warehouse import Warehouse, schema
from kernelhouse.warehouse.build import export
from kernelhouse.warehouse.storage.archive import Archive


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_an_unchanged_upstream_adds_a_record_and_nothing_else(house, sol):
    house.fetch()
    runs, blobs = house.rows("FROM runs ORDER BY ALL"), set(house.home.archive.glob("blobs/*/*"))
    house.fetch()
    assert (house.rows("FROM runs ORDER BY ALL"), set(house.home.archive.glob("blobs/*/*"))) == (runs, blobs)
    assert house.one("SELECT count(*), (SELECT count(*) FROM changes) FROM snapshots") == (2, 0)


def test_the_archive_alone_rebuilds_the_same_bytes(house, sol, tmp_path):
    house.fetch("sol-execbench", "cg-baseline", publish=False)
    house(
        "import",
        write(tmp_path / "run" / "e.json", made_up.evaluation(1.0)),
        write(tmp_path / "run" / "b.json", made_up.baseline(2.0)),
        "--level",
        1,
    )
    sol.close()
    moved = House(tmp_path / "it's [a] *moved* home=1")
    shutil.copytree(house.home.archive, moved.home.archive)
    moved("rebuild")
    house("export", tmp_path / "first")
    moved("export", tmp_path / "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")

    manifest = json.loads((tmp_path / "first" / "manifest.json").read_text())
    assert {
        view: pl.read_parquet(tmp_path / "first" / f"{view}.parquet").height for view in schema.views()
    } == {view: table["rows"] for view, table in manifest["tables"].items()}
    assert [licence["source"] for licence in manifest["licences"]] == [
        "cg-baseline",
        "kernelbench",
        "sol-execbench",
    ]


def test_an_export_limited_to_some_sources_holds_nothing_of_the_others(house, sol, tmp_path):
    house.fetch(publish=False)
    house.fetch("pyc", sample=True)
    house("export", tmp_path / "chosen", "--source", "pyc")
    house("export", tmp_path / "open", "--unrestricted")
    for folder in ("chosen", "open"):
        tables = {path.stem: pl.read_parquet(path) for path in (tmp_path / folder).glob("*.parquet")}
        assert (
            "sol"
            not in "".join(
                str(table.to_dicts()) for name, table in tables.items() if name != "sources"
            ).lower()
        )
        assert set(tables["runs"]["run_digest"]) < set(tables["manifests"]["digest"])
        assert tables["manifests"]["kind"].n_unique() == 6
    assert "pyc" in house("export", tmp_path / "x", "--source", "typo", status=2).err


def test_an_export_replaces_a_snapshot_but_nobody_elses_file(house, sol, tmp_path):
    house.fetch()
    theirs = write(tmp_path / "theirs" / "runs.parquet", b"mine")
    house("export", theirs.parent, status=2)
    notes = write(tmp_path / "paper" / "notes.txt", b"mine")
    house("export", notes.parent)
    house("export", notes.parent)
    assert theirs.read_bytes() == notes.read_bytes() == b"mine"


def test_old_exports_are_pruned_and_the_archive_never_is(house, sol):
    for n in range(export.KEPT_EXPORTS + 1):
        sol.submissions.append(submission(50 + n, "delta", 0.1, 0.3))
        house.fetch()
        with house.home.writing():
            export.export_to_home(house.home)
    assert len(list(house.home.exports.glob("0*"))) == export.KEPT_EXPORTS
    assert pl.read_parquet(house.home.exports / "latest" / "runs.parquet").height == 10
    assert len(Archive(house.home.archive).snapshots()) == 4


def test_verify_names_the_file_with_one_flipped_byte(house, sol):
    house.fetch()
    with house.home.writing():
        snapshot, _ = export.export_to_home(house.home)
    house("verify")
    archived = [next(house.home.archive.glob(pattern)) for pattern in ("blobs/*/*", "snapshots/*")]
    for path in (*archived, snapshot / "runs.parquet", snapshot / "manifest.json"):
        flip_a_byte(path)
        assert str(path) in house("verify", status=1).err
        house("verify", snapshot, status=0 if path in archived else 1)
        flip_a_byte(path)


def test_a_damaged_blob_stops_a_rebuild_until_upstream_mends_it(house, sol):
    snapshot = house.fetch()
    [blob] = house.home.archive.glob(
        f"blobs/*/{next(e for e in snapshot.entries if e.name == 'submissions').sha256}.zst"
    )
    flip_a_byte(blob)
    assert str(blob) in house("rebuild", status=1).err
    assert house.one("SELECT count(*) FROM runs") == 6
    house.fetch()
    house("verify")


def test_a_reader_neither_blocks_a_refresh_nor_sees_it(house, sol):
    house.fetch()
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
def test_what_someone_wrote_to_the_warehouse_is_set_aside(house, sol, ending):
    house.fetch()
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
    assert house("rebuild").err == ""


def test_the_warehouse_attaches_under_any_name(house, sol):
    house.fetch()
    with duckdb.connect() as mine:
        mine.execute(f"ATTACH '{house.home.database}' AS kh (READ_ONLY)")
        for view in schema.views():
            mine.execute(f"FROM kh.{view}").fetchall()
        assert mine.execute("USE kh; SELECT verdict FROM compare('11', '13')").fetchall() == [("slower",)]


def test_a_lost_record_is_noticed(house, sol):
    house.fetch(publish=False)
    house.fetch()
    next(house.home.archive.glob("snapshots/000001-*")).unlink()
    assert "000001-*.json is missing" in house("verify", status=1).err
