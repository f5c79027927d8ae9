"""Parquet snapshots: their bytes, what they hold, and opening them again."""

import getpass
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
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
from kernelhouse.warehouse import InputError, Warehouse, schema
from kernelhouse.warehouse.export import export_rows, parquet
from kernelhouse.warehouse.model import library
from kernelhouse.warehouse.storage.archive import Archive


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_archive_alone_rebuilds_the_same_bytes(house, sol, tmp_path):
    house.fetch("sol-execbench", "cg-baseline", publish=False)
    house.load(
        write(tmp_path / "run" / "e.json", made_up.evaluation(1.0)),
        write(tmp_path / "run" / "b.json", made_up.baseline(2.0)),
        level=1,
    )
    sol.close()
    moved = House(tmp_path / "it's [a] *moved* home=1")
    shutil.copytree(house.home.archive, moved.home.archive)
    moved("rebuild")
    house("export", tmp_path / "first")
    assert contents(tmp_path / "first") == contents(moved.home.exports / "latest")

    manifest = json.loads((tmp_path / "first" / "manifest.json").read_text())
    assert {
        view: pl.read_parquet(tmp_path / "first" / f"{view}.parquet").height
        for view in schema.views().keys() - library.VIEWS
    } == {view: table["rows"] for view, table in manifest["tables"].items()}
    assert [licence["source"] for licence in manifest["licences"]] == [
        "cg-baseline",
        "sol-execbench",
    ]


def test_an_export_limited_to_some_sources_holds_nothing_of_the_others(house, with_sol, tmp_path):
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


def test_an_export_replaces_a_snapshot_but_nobody_elses_file(house, with_sol, tmp_path):
    theirs = write(tmp_path / "theirs" / "runs.parquet", b"mine")
    house("export", theirs.parent, status=2)
    notes = write(tmp_path / "paper" / "notes.txt", b"mine")
    house("export", notes.parent)
    house("export", notes.parent)
    assert theirs.read_bytes() == notes.read_bytes() == b"mine"


@pytest.mark.slow
def test_old_exports_are_pruned_and_the_archive_never_is(house, sol):
    for n in range(parquet.KEPT_EXPORTS + 1):
        sol.submissions.append(submission(50 + n, "delta", 0.1, 0.3))
        house.fetch()
        with house.home.writing():
            publish.update_export(house.home)
    assert len(list(house.home.exports.glob("0*"))) == parquet.KEPT_EXPORTS
    assert pl.read_parquet(house.home.exports / "latest" / "runs.parquet").height == 10
    assert len(Archive(house.home.archive).snapshots()) == 4


@pytest.fixture(scope="module")
def researcher(tmp_path_factory):
    """The sample, two evaluations with their baseline, and a trace, from a folder named after the user."""
    folder = tmp_path_factory.mktemp("researcher") / "home-of-somebody"
    house = House(folder / "kernelhouse")
    house.fetch("sol-execbench", "cg-local", sample=True, publish=False)
    files = [
        write(folder / "mine" / "eval_results.json", made_up.evaluation(1.0, 4.0) | {"3": "unreadable"}),
        write(folder / "other" / "eval_results.json", made_up.evaluation(0.5, 0.5)),
        write(folder / "base" / "baseline_time_torch.json", made_up.baseline(2.0, 2.0)),
        write(folder / "traced" / "trace.jsonl", made_up.json_lines([made_up.trace(128, 0.02)])),
    ]
    house.load(*files, level=1, host="box")
    return house


def tables(folder):
    return {path.stem: pl.read_parquet(path) for path in folder.glob("*.parquet")}


def test_unrestricted_keeps_the_users_own_rows_without_a_publishers_terms(researcher, tmp_path):
    with Warehouse(researcher.home.root) as warehouse:
        manifest = warehouse.export(tmp_path, unrestricted=True)
    found = tables(tmp_path)
    assert found["runs"].filter(source="sol-execbench")["family"].to_list() == ["sol_execbench_trace"]
    own = found["provenance"].join(found["runs"].filter("users_own"), on="run_digest")
    assert own.height == 7 and own["licence"].null_count() == own["credit"].null_count() == 7
    assert [licence["source"] for licence in manifest["licences"]] == ["cg-local"]
    assert found["sol_cases"].is_empty() and found["reference_lines"].is_empty()


def test_an_export_of_one_evaluation_is_anonymous_and_opens_with_the_same_scores(researcher, tmp_path):
    with mock.patch.object(getpass, "getuser", return_value="mine"):
        assert "user or machine name: mine" in researcher("export", tmp_path, "--name", "m*").err
    text = "".join(str(table.to_dicts()) for table in tables(tmp_path).values())
    assert "file:eval_results.json" in text
    assert "somebody" not in text and "other/sample" not in text and "sol-execbench" not in text
    with Warehouse(researcher.home.root) as whole, Warehouse(tmp_path) as exported:
        assert exported.sql("FROM runs").height == 4
        columns = ["name", "baseline", "fast_0", "fast_1", "geomean_speedup"]
        assert exported.score().select(columns).rows() == whole.score("mine").select(columns).rows()
    assert "mine" in researcher("export", tmp_path, "--name", "typo", status=2).err
    assert "can only be read" in House(tmp_path)("import", __file__, status=2).err


def test_a_whole_export_answers_as_its_home_does_and_two_at_once_take_turns(researcher, tmp_path):
    def export_one(_):
        with Warehouse(researcher.home.root) as warehouse:
            return warehouse.export(tmp_path)["checksum"]

    with ThreadPoolExecutor(2) as pool:
        [checksum] = set(pool.map(export_one, range(2)))
    assert api.verify(tmp_path) == []
    with Warehouse(researcher.home.root) as whole, Warehouse(tmp_path) as exported:
        paired = whole.sql("SELECT run_digest, other_digest FROM paired_intervals ORDER BY ALL").row(0)
        for ask in (
            lambda warehouse: warehouse.leaderboard("L1/004"),
            lambda warehouse: warehouse.find("rmsnorm"),
            lambda warehouse: warehouse.compare(*paired),
            lambda warehouse: warehouse.target("L1/004"),
            lambda warehouse: warehouse.duel("mine", "other"),
        ):
            assert ask(exported).rows() == ask(whole).rows()
        with pytest.raises(InputError, match="no earlier boards"):
            exported.leaderboard("L1/004", as_of=1)
        assert checksum in exported.cite() and checksum in exported.cite(paired[0], format="bibtex")
    assert checksum in researcher("cite", tmp_path, "--format", "bibtex").out


@pytest.mark.parametrize("limit", ["2 GB", "-1"])
def test_an_export_leaves_the_callers_memory_limit_and_names_a_folder_it_cannot_use(
    researcher, tmp_path, limit
):
    with Warehouse(researcher.home.root) as warehouse:
        warehouse.sql(f"SET memory_limit = '{limit}'")
        before = warehouse.sql("SELECT current_setting('memory_limit')").item()
        with pytest.raises(InputError, match="Use another folder"):
            warehouse.export(tmp_path / "y\\z*")
        assert warehouse.sql("SELECT current_setting('memory_limit')").item() == before


def test_a_folder_with_spaces_is_stripped_from_messages_and_a_web_address_is_not():
    message = "/srv/A Person's files/a.json cannot be read; see https://example.org/b/c, or /submissions"
    query = export_rows.Selection().query("t", {"reason": "VARCHAR"})
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE t AS SELECT ? AS reason", [message])
        assert connection.sql(query).fetchall() == [
            ("file:" + message.removeprefix("/srv/A Person's files/"),)
        ]
