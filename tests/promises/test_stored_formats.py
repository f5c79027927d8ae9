"""What earlier releases promised: their stored formats open, and their columns are still there.

`v1/` and `v2/` are frozen: a made-up archive of fetches, imports and a withdrawal, with the database and the
Parquet snapshot that a release made of it. `v2/` also has a note, timings and both rerun result files.
`evaluation-v1/` is a result file as `evaluate` wrote it. A new format gets a new folder.
"""

import json
import shutil
from pathlib import Path

import duckdb
import pytest
import zstandard
from made_up import write

from kernelhouse.warehouse import Warehouse, schema
from kernelhouse.warehouse.storage.database import Database

V1, V2 = (Path(__file__).with_name(name) for name in ("v1", "v2"))
LASTING_ANSWERS = [
    "SELECT run_key, run_digest, group_key, latency_ns, first_seen_at, listed FROM runs ORDER BY ALL",
    "SELECT run_key, rank, group_size FROM leaderboard ORDER BY ALL",
    "SELECT group_key, record_number, run_digest FROM records ORDER BY ALL",
    "SELECT number, snapshot_id, in_force, runs FROM snapshots ORDER BY ALL",
    "SELECT run_key, route, fetched_at, snapshot_id FROM provenance ORDER BY ALL",
    "SELECT run_key, rank FROM leaderboard_as_of(1) ORDER BY ALL",
]


@pytest.fixture
def version_1_database(house):
    house.home.root.mkdir()
    house.home.database.write_bytes(zstandard.decompress((V1 / "warehouse.duckdb.zst").read_bytes()))
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{house.home.database}' AS old (READ_ONLY); USE old")
        return {sql: connection.sql(sql).fetchall() for sql in LASTING_ANSWERS}


def test_a_version_1_home_upgrades_on_the_first_read_with_the_same_keys_and_columns(
    house, version_1_database
):
    shutil.copytree(V1 / "archive", house.home.archive)
    archive = {path: path.read_bytes() for path in house.home.archive.rglob("*") if path.is_file()}
    assert "Upgrading" in house("find").err
    assert house("find").err == ""
    assert {sql: house.rows(sql) for sql in LASTING_ANSWERS} == version_1_database
    assert {path: path.read_bytes() for path in house.home.archive.rglob("*") if path.is_file()} == archive
    assert house.home.report.exists()
    house("verify")
    promised = json.loads((V1 / "promised.json").read_text())
    assert [list(row[:3]) for row in house.rows(LASTING_ANSWERS[0])] == promised["runs"]
    with Database(house.home) as db:
        for view, columns in promised["columns"].items():
            assert set(columns.split()) <= set(schema.columns(db.connection, view))


def test_a_version_1_database_with_no_archive_and_its_export_both_open(house, version_1_database, tmp_path):
    original = house.home.database.read_bytes()
    shutil.unpack_archive(V1 / "export.zip", tmp_path / "export")
    for folder, answers in ((house.home.root, LASTING_ANSWERS), (tmp_path / "export", LASTING_ANSWERS[:-1])):
        with Warehouse(folder) as warehouse:
            for sql in answers:
                assert warehouse.sql(sql).rows() == version_1_database[sql], sql
            assert warehouse.find().height and warehouse.score()["fast_0"][0] > 0
            assert warehouse.show(warehouse.sql("SELECT min(run_digest) FROM leaderboard").item())["rank"][0]
    assert house.home.database.read_bytes() == original


def test_a_version_2_database_upgraded_home_and_export_each_give_the_same_answers(house, tmp_path):
    write(house.home.database, zstandard.decompress((V2 / "warehouse.duckdb.zst").read_bytes()))
    added = [
        "SELECT run_digest, kind, text, noted_at FROM notes",
        "SELECT run_digest, rerun_digest, verdict FROM replications",
        "SELECT level, problem_id, zeros_pass FROM kernelbench_audit ORDER BY ALL",
    ]
    views = ("run_versions", "manifests", "problems", "groups", "reference_lines", "rejects", "sol_cases")
    queries = [*LASTING_ANSWERS, *(f"SELECT count(*) FROM {view}" for view in views)]
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{house.home.database}' AS old (READ_ONLY); USE old")
        released = {sql: connection.sql(sql).fetchall() for sql in queries}
    with Warehouse(house.home.root) as warehouse:
        converted = {sql: warehouse.sql(sql).rows() for sql in (*queries, *added)}
    assert {sql: converted[sql] for sql in queries} == released

    shutil.copytree(V2 / "archive", house.home.archive)
    assert "Upgrading" in house("find").err
    promised = json.loads((V2 / "promised.json").read_text())["runs"]
    assert [list(row[:3]) for row in house.rows(LASTING_ANSWERS[0])] == promised
    for sql in (*LASTING_ANSWERS, *added):
        assert converted[sql] == house.rows(sql) != [], sql

    shutil.unpack_archive(V2 / "export.zip", tmp_path / "export")
    with Warehouse(tmp_path / "export") as warehouse:
        for sql in (*LASTING_ANSWERS[:-1], *added):
            assert warehouse.sql(sql).rows() == converted[sql], sql


def test_a_version_1_evaluation_gives_the_same_runs_with_their_source(house):
    folder = Path(__file__).with_name("evaluation-v1")
    house.load(folder / "result.json")
    runs = house.rows(
        """SELECT run_key, run_digest, group_key, verdict, claim
           FROM evaluations JOIN runs USING (run_digest, group_key) ORDER BY ALL"""
    )
    assert list(map(list, runs)) == json.loads((folder / "promised.json").read_text())["runs"]
    assert house.column("SELECT source_code FROM evaluation_sources ORDER BY file") == [
        record["source"] for record in json.loads((folder / "result.json").read_text())["results"]
    ]


def test_a_later_archive_format_is_refused_and_left_alone(house, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("kernelhouse.warehouse.storage.archive.FORMAT_VERSION", 99)
        house.fetch("cg-baseline", publish=False)
    assert "Upgrade kernelhouse" in house("rebuild", status=1).err
    assert len(list(house.home.archive.glob("snapshots/*"))) == 1
