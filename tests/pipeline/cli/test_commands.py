import csv
import io
import subprocess
import sys

import made_up
import polars as pl
import pytest
from driver import House
from fake_sol import FakeSol, submission
from made_up import write

from kernelhouse.pipeline.orchestration.launch import INPUTS

HOSTILE = [
    "x'); DROP TABLE runs; --",
    '<script>alert("1")</script>',
    "[bold]*a* | `b`[/nope]",
    "\x1b]0;title\x07\x1b[2J",
    "=1+1",
    "../../etc",
]


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    """SOL-ExecBench, with hostile names for some entrants and a kernel."""
    sol = FakeSol()
    sol.submissions += [
        submission(40 + n, name, 0.95 + n / 1000, 0.012, day=10 + n) for n, name in enumerate(HOSTILE)
    ]
    sol.kernels[2]["name"] = "../../\x1b[2Jescape"
    house = House(tmp_path_factory.mktemp("fetched") / "home").set(sol_url=sol.url)
    house.fetch()
    sol.close()
    return house


@pytest.mark.slow
def test_the_sample_runs_offline_and_ends_with_a_board_and_the_next_commands(house):
    """Less the timing of CG, which takes half a minute. `make wheel` runs the whole job."""
    done = house("run", "--sample", "--only", ",".join(sorted(set(INPUTS) - {"cg-local"})))
    assert "RIAC as well" in done.out and done.out.split("Next:")[1].split()[1:3] == ["run", "#"]
    assert house.rows("SELECT DISTINCT source, is_sample, evidence FROM runs ORDER BY ALL") == [
        ("cg-baseline", False, "reported"),
        ("kernelbench", True, "reported"),
        ("kernelbench-local", False, "controlled"),
        ("pyc", True, "reported"),
        ("pyc-local", False, "controlled"),
        ("sol-execbench", True, "reported"),
    ]
    assert (
        house.one("SELECT count(*) FROM rejects")
        == house.one("SELECT count(*) FROM notices WHERE kind = 'drift'")
        == 0
    )
    assert pl.read_parquet(house.home.exports / "latest" / "runs.parquet").height == house.one(
        "SELECT count(*) FROM runs"
    )
    house("verify")


def test_an_unset_source_is_skipped_and_an_empty_warehouse_answers(house):
    assert "KERNELHOUSE_PYC_URL" in house("run", "--only", "pyc").err
    assert house("sql", "FROM runs", "--format", "json").json == []
    assert "Nothing changed" in house("changes").err
    assert "No SOL-ExecBench board" in house("target").err


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["sql", "FROM runs"], "run --sample"),
        (["rebuild"], "no archive"),
        (["run", "--only", "solexec"], "sol-execbench"),
        (["import", "nowhere.json"], "does not exist"),
        (["withdraw", "nothing"], "There are none"),
        (["verify", "nowhere"], "not a Parquet snapshot"),
        (["bench", "--case", "dense-65"], "dense-64"),
    ],
)
def test_a_mistake_exits_2_with_the_remedy(house, arguments, remedy):
    assert remedy in house(*arguments, status=2).err


def test_sql_is_read_only_and_its_json_is_strict(fetched, tmp_path):
    house = fetched
    for statement in ("DROP VIEW runs", f"COPY runs TO '{tmp_path / 'out.csv'}'", "SELEC 1", ""):
        house("sql", statement, status=2)
    query = """SELECT 'nan'::DOUBLE AS x, 1.5 AS x, DATE '2026-01-02' AS day, '{"a": [1]}'::JSON AS j"""
    assert house("sql", query, "--format", "json").json == [
        {"x": None, "x_1": 1.5, "day": "2026-01-02", "j": {"a": [1]}}
    ]
    assert house("sql", "SELECT now() AS t", "--format", "json").json[0]["t"].endswith("+00:00")


def test_commands_that_read_import_nothing_heavy(fetched):
    script = """
import shlex, sys
from kernelhouse.pipeline import cli

for command in sys.argv[1:]:
    sys.argv[1:] = shlex.split(command)
    try:
        cli.main()
    except SystemExit as stop:
        assert not stop.code, command
print(*sys.modules, file=sys.stderr)
"""
    commands = ["sql 'FROM runs'", "leaderboard L1/007", "show 11", "compare 11 13", "find norm", "best norm"]
    done = subprocess.run(
        [sys.executable, "-P", "-c", script, *commands],
        env=fetched.environment,
        capture_output=True,
        text=True,
    )
    modules = set(done.stderr.split())
    assert done.returncode == 0 and "duckdb" in modules, done.stderr
    assert not modules & {"dagster", "pydantic", "polars", "pyarrow", "numpy", "requests"}


def test_an_import_can_be_repeated_corrected_or_withdrawn_and_so_can_a_withdrawal(house, sol, tmp_path):
    """Each build checks several changes, each to a source of its own."""

    def published():
        precisions = house.column("SELECT facets ->> 'precision' FROM groups WHERE source = 'kernelbench'")
        return precisions, dict(house.rows("SELECT source, count(*) FROM runs GROUP BY ALL"))

    suite = write(tmp_path / "pyc" / "suite.json", {"rows": [made_up.readout("a", 0.3)]})
    baseline = write(tmp_path / "mine" / "baseline_time_torch.json", made_up.baseline(1.0))
    house.stage(suite)
    house.stage(baseline, precision="fp32")
    assert "Already imported" in house("import", suite).out
    assert house.one("SELECT count(*) FROM snapshots") == 2
    assert published() == (["fp32"], {"kernelbench": 1, "pyc": 1})

    house.stage(baseline, precision="bf16")
    undo = house("withdraw", house.fetch(publish=False).id).out.split()[-1].rstrip(".")
    assert published() == (["bf16"], {"kernelbench": 1, "pyc": 1})

    house.withdraw(suite.parent, undo)
    house.load(baseline, precision="fp32")
    assert published() == (["fp32"], {"kernelbench": 1, "sol-execbench": 6})

    house.withdraw("mine")
    house.load(suite)
    assert published() == ([], {"pyc": 1, "sol-execbench": 6})


def test_a_broken_file_in_a_folder_fails_alone(house, tmp_path):
    write(tmp_path / "mine" / "baseline_time_torch.json", made_up.baseline(1.0))
    write(tmp_path / "mine" / "eval_results.json", b'{"1": [')
    write(tmp_path / "mine" / "run.log", b"[INFO] started")
    done = house("import", tmp_path / "mine", status=1)
    assert "eval_results.json cannot be read" in done.err and "run.log" in done.out
    assert house.one("SELECT count(*) FROM runs") == 1


def test_text_stays_text(fetched, tmp_path):
    house = fetched
    house("export", tmp_path / "snapshot")
    assert set(HOSTILE) < set(house.column("SELECT implementation FROM runs"))
    assert set(HOSTILE) < set(pl.read_parquet(tmp_path / "snapshot" / "runs.parquet")["implementation"])
    assert set(HOSTILE) < {
        row["implementation"] for row in house("sql", "FROM runs", "--format", "json").json
    }
    assert not [*tmp_path.rglob("*escape*"), *house.home.root.parent.rglob("*escape*")]

    commands = [
        ["leaderboard", "L1/007"],
        ["records", "1"],
        ["sql", "FROM runs"],
        ["find"],
        ["best", "norm"],
        ["show", "43"],
        ["show", "12"],
        ["cite", "43"],
        ["target"],
    ]
    commands += [
        ["compare", "42", "43"],
        ["target", "1", "--user", HOSTILE[3]],
        ["leaderboard", HOSTILE[0]],
        ["sql", "FROM runs", "--format", "csv"],
    ]
    for arguments in commands:
        done = house(*arguments, status=None)
        assert (done.out or done.err) and "\x1b" not in done.out + done.err
    assert HOSTILE[2] in house("leaderboard", "L1/007").out
    cells = [
        row[0]
        for row in csv.reader(
            io.StringIO(house("sql", "SELECT implementation, -1 FROM runs", "--format", "csv").out)
        )
    ]
    assert "'=1+1" in cells and HOSTILE[1] in cells


def test_doctor_says_what_is_broken_and_hides_secrets(house, sol):
    house.set(sol_token="s3cret-t0ken", pyc_url="https://user:s3cret@example.org/x.json")
    done = house("doctor", "--format", "json", status=1)
    states = {row["subject"]: row["state"] for row in done.json}
    assert (states["KERNELHOUSE_SOL_URL"], states["warehouse"], states["KERNELHOUSE_KERNELBENCH_REPO"]) == (
        "ok",
        "off",
        "broken",
    )
    assert "s3cret" not in done.out


def test_a_folder_with_its_own_scratch_is_not_taken_for_a_home(house, tmp_path):
    theirs = write(house.home.root / "scratch" / "thesis.tex", b"mine")
    assert (
        "folder of its own"
        in house("import", write(tmp_path / "b.json", made_up.baseline(1.0)), status=2).err
    )
    assert theirs.exists()


def test_an_undecodable_option_is_refused(house, tmp_path):
    house("import", write(tmp_path / "b.json", made_up.baseline(1.0)), "--revision", "\udcff", status=2)
