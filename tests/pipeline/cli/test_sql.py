"""`sql` and `Warehouse.sql`: they read anything, write nothing, and stop when told to."""

import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import duckdb
import pytest
from driver import PATIENCE_S, House

from kernelhouse.warehouse import Warehouse

WRITING = [
    "COPY (SELECT 1) TO '{}'",
    "EXPLAIN ANALYZE COPY (SELECT 1) TO '{}'",
    "explain (analyze) /* é */ copy runs--\nto '{}'",
    "PREPARE p AS COPY (SELECT 1) TO '{}'; EXECUTE p",
    "WITH c AS (COPY (SELECT 1) TO '{}') SELECT 1",
    "FROM query('WITH c AS (CO' || 'PY (SELECT 1) TO ''{}'') SELECT 1')",
    "FROM \"query\" /**/ ('WITH c AS (CO' || 'PY (SELECT 1) TO ''{}'') SELECT 1')",
    "SET log_query_path = '{}'; SELECT 1",
    "PRAGMA enable_profiling = 'json'; PRAGMA profiling_output = '{}'; SELECT 1",
    "CALL enable_profiling(format = 'json', save_location = '{}'); SELECT 1",
    "CALL enable_logging(storage = 'file', storage_path = '{}'); SELECT 1",
    "SET temp_directory = '{}.spill'",
    "RESET lock_configuration; SET log_query_path = '{}'; SELECT 1",
    "EXPLAIN ANALYZE ATTACH '{}.duckdb'",
    "EXPLAIN ANALYZE ATTACH ('{}' || '.duckdb') AS other",
    "EXPLAIN ANALYZE EXPORT DATABASE '{}.folder'",
    "CREATE PERSISTENT SECRET s (TYPE http, BEARER_TOKEN '{}')",
]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    house = House(tmp_path_factory.mktemp("sql") / "home")
    house.fetch("pyc", sample=True)
    return house


@pytest.mark.parametrize("sql", WRITING)
def test_no_query_writes_a_file(sample, sql, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (mine := tmp_path / "mine.csv").write_text("mine")
    sample("sql", sql.format(mine), status=2)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(mine, "mine")]


def test_a_query_may_read_the_users_files_and_keep_things_in_memory(sample, tmp_path):
    (tmp_path / "mine.csv").write_text("copy,load,secret,query\n1,2,3,COPY x TO y\n")
    sql = f"""SET threads = 1; SET VARIABLE n = 1; CREATE TEMP TABLE t AS FROM '{tmp_path}/mine.csv';
        PREPARE p AS SELECT copy, load + secret AS install FROM t WHERE query = 'COPY x TO y'; EXECUTE p"""
    assert sample("sql", sql, "--format", "json").json == [{"copy": 1, "install": 5}]
    with Warehouse(sample.home.root) as warehouse:
        warehouse.sql("FROM runs").write_parquet(tmp_path / "mine.parquet")
        assert warehouse.sql(f"FROM '{tmp_path}/mine.parquet'").height == warehouse.sql("FROM runs").height


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TEMP VIEW runs AS SELECT 1 AS other",
        "CREATE TEMP MACRO count(x) AS 0",
        "USE memory",
        "SET GLOBAL default_order = 'desc'",
        "SET default_order = 'desc'; SET integer_division = true; SELECT error('it failed')",
    ],
)
def test_a_query_changes_no_later_answer(sample, sql):
    later = "SELECT benchmark, count(run_key) / 2 AS half FROM runs GROUP BY 1 ORDER BY 1"
    with Warehouse(sample.home.root) as warehouse:
        before = warehouse.sql(later).rows(), warehouse.find("gemm").rows()
        with suppress(duckdb.InvalidInputException):
            warehouse.sql(sql)
        assert (warehouse.sql(later).rows(), warehouse.find("gemm").rows()) == before


def test_json_keeps_every_column_when_names_collide(sample):
    [row] = sample("sql", "SELECT 1 AS a, 2 AS a, 3 AS a_1, 4 AS a", "--format", "json").json
    assert row == {"a": 1, "a_2": 2, "a_1": 3, "a_3": 4}


def test_threads_can_share_a_warehouse(sample):
    with Warehouse(sample.home.root) as warehouse, ThreadPoolExecutor(8) as pool:
        digests = warehouse.sql("SELECT run_digest FROM runs")["run_digest"].to_list()

        def ask(n):
            shown = warehouse.show(digests[n % len(digests)])["run_digest"][0] if n % 8 == 0 else None
            return warehouse.sql("SELECT ? AS n FROM range(500)", [n])["n"].unique().to_list(), shown

        expected = [([n], digests[n % len(digests)] if n % 8 == 0 else None) for n in range(64)]
        assert list(pool.map(ask, range(64))) == expected


def test_a_reader_that_has_had_enough_is_no_failure(sample):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with sample.start("sql", "FROM range(1000000)", "--format", "csv", **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(PATIENCE_S), process.stderr.read()) == (0, b"")


def test_ctrl_c_stops_a_query(sample, tmp_path):
    endless = "SELECT sum(hash(range)) FROM range(1000000000000000)"
    with sample.start("sql", endless, stderr=subprocess.PIPE) as process:
        while process.poll() is None and _cpu_seconds(process.pid) < 1.0:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        try:
            assert (process.wait(PATIENCE_S), process.stderr.read()) == (130, b"")
        finally:
            process.kill()


def test_the_report_overwrites_only_an_empty_or_html_file(sample, tmp_path):
    (results := tmp_path / "eval_results.json").write_text("{}")
    assert "not HTML" in sample("report", results, status=2).err
    assert results.read_text() == "{}"
    (page := tmp_path / "page").touch()
    for _ in range(2):
        sample("report", page)


def _cpu_seconds(pid):
    with open(f"/proc/{pid}/stat") as stat:  # noqa: PTH123
        return int(stat.read().rpartition(")")[2].split()[11]) / 100


def test_a_query_spills_to_disk_in_a_home_with_no_cache(house, sample):
    house.copy_of(sample)
    shutil.rmtree(house.home.cache)
    large = "SELECT max(n) AS n FROM (SELECT n FROM range(4000000) t(n) ORDER BY hash(n) OFFSET 1)"
    done = house("sql", f"SET threads = 1; SET memory_limit = '40MB'; {large}", "--format", "json")
    assert done.json == [{"n": 3_999_999}]
