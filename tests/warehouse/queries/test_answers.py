"""Compare, history, search, citations and targets, by command, SQL and Python."""

import made_up
import polars as pl
import pytest
from driver import House
from fake_sol import FakeSol, submission

from kernelhouse.warehouse import InputError, Warehouse, schema
from kernelhouse.warehouse.storage.database import Database


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    """Two days of SOL, on the second of which delta takes the lead, and one KernelBench host."""
    folder, sol = tmp_path_factory.mktemp("answers"), FakeSol()
    repository = made_up.Repository(folder / "repo")
    timings = {"": made_up.baseline(14.1, 14.1), "_compile_inductor_default": made_up.baseline(6.13, 14.2)}
    for levels in timings.values():
        levels["level1"]["36_RMSNorm_.py"] = made_up.timing(1.0)
    repository.commit(
        "2025-07-21",
        {
            f"KernelBench/level1/{name}": made_up.problem(64)
            for name in ("1_Problem.py", "2_Problem.py", "36_RMSNorm_.py")
        }
        | {f"results/timing/box/baseline_time_torch{mode}.json": levels for mode, levels in timings.items()},
    )
    house = House(folder / "home").set(sol_url=sol.url, kernelbench_repo=repository.path)
    house.fetch("sol-execbench", "kernelbench", publish=False)
    sol.submissions += [
        submission(15, "delta", 0.85, 0.017, day=9),
        submission(16, "epsilon", 0.84, 0.0175, day=10),
    ]
    house.fetch()
    sol.close()
    return house


def compare(house, a, b, status=0):
    return house("compare", a, b, "--format", "json", status=status).json


def test_a_real_difference_has_a_ratio_and_an_interval(house):
    result = compare(house, "box/torch/level1/1_", "box/torch-compile-inductor/level1/1_")
    assert (result["verdict"], result["interval_basis"]) == ("slower", "assumed noise")
    assert [result[name] for name in ("ratio_low", "ratio", "ratio_high")] == pytest.approx(
        [0.95 * 14.1 / 6.13, 14.1 / 6.13, 14.1 / 6.13 / 0.95]
    )


def test_a_difference_inside_the_rounding_is_a_tie(house):
    assert compare(house, "box/torch/level1/2_", "box/torch-compile-inductor/level1/2_")["verdict"] == "tie"


def test_sol_is_never_finer_than_its_stated_noise_and_gives_the_score_too(house):
    tie, faster = compare(house, "15", "submission/16"), compare(house, "15", "11")
    assert (tie["verdict"], tie["interval_basis"], tie["score_difference"]) == ("tie", "stated noise", 0.01)
    assert faster["verdict"] == "faster"
    assert house.one("SELECT verdict FROM compare('submission/11', 'submission/15')") == "slower"
    assert house.column(
        "SELECT implementation FROM leaderboard WHERE within_noise AND score IS NOT NULL"
    ) == ["epsilon"]


def test_incomparable_runs_name_the_facets_and_get_no_ratio(house):
    result = compare(house, "11", "14", status=3)
    assert result["differences"] == [{"facet": "stack", "a": "v1.1", "b": "v1.0"}]
    assert result["ratio"] is result["score_difference"] is None
    assert compare(house, "11", "box/torch/level1/1_", status=3)["differences"][0]["facet"] == "family"


@pytest.mark.parametrize("arguments", [("show", "submission/12"), ("leaderboard", "007"), ("target", "007")])
def test_an_ambiguous_name_lists_the_candidates(house, arguments):
    error = house(*arguments, status=2).err
    assert "007_rms_norm" in error and "007_softmax" in error


@pytest.mark.parametrize("name", ["L1/007", "l1/7", "1", "007_rms_norm"])
def test_a_kernel_answers_to_its_label_id_and_name(house, name):
    rows = house("leaderboard", name, "--format", "json").json
    assert [row["rank"] for row in rows] == [1, 2, 3, 4, 5, 1]


def test_records_changes_and_an_earlier_board(house):
    leaders = [row["external_id"] for row in house("records", "L1/007", "v1.1", "--format", "json").json]
    assert leaders == [f"submission/{id}" for id in (10, 11, 12, 15)]
    assert "from submission/12 (alpha) to submission/15 (delta)" in house("changes").out
    assert house.column("SELECT change FROM changes ORDER BY ALL") == ["new", "new", "new_leader"]
    first = house.one("SELECT snapshot_id, fetched_at::VARCHAR FROM snapshots WHERE number = 1")
    for as_of in ("1", *first):
        assert (
            house("leaderboard", "L1/007", "--as-of", as_of, "--format", "json").json[0]["implementation"]
            == "alpha"
        )
    assert first[0] in house("leaderboard", "L1/007", "--as-of", "2020-01-01", status=2).err


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        (["rmsnorm"], {"007_rms_norm", "level1/36_RMSNorm_.py"}),
        (["rmsnorm", "--axis", "hidden_size=4096", "--gpu", "b200"], {"007_rms_norm"}),
        (["rmsnorm", "--axis", "rows=256"], {"007_rms_norm"}),
        (["rmsnorm", "--axis", "rows=25"], set()),
        (["--gpu", "H10"], set()),
        (["L2/007"], {"007_softmax"}),
        (["%"], set()),
    ],
)
def test_find(house, arguments, found):
    assert {row["benchmark"] for row in house("find", *arguments, "--format", "json").json} == found


def test_a_citation_says_where_when_and_on_what_terms(house):
    digest, snapshot, url, day = house.one(
        "SELECT run_digest, snapshot_id, url, fetched_at::DATE::VARCHAR FROM provenance "
        "JOIN runs USING (run_digest) WHERE external_id = 'submission/16'"
    )
    for how in ("text", "bibtex"):
        cited = house("cite", "16", "--format", how).out
        assert all(part in cited for part in (digest, snapshot, url, day, "Rank 2 of 5", "non-commercial"))
    assert r"007\_rms\_norm" in cited and cited.count("{") == cited.count("}")


def test_target_gives_the_score_to_beat_and_the_times_that_reach_it(house):
    assert [board["label"] for board in house("target", "--format", "json").json] == ["L2/007", "L1/007"]
    board = house("target", "L1/007", "--user", "beta", "--format", "json").json
    assert (board["score_to_beat"], board["margin"], board["user"]["rank"], board["user"]["gap"]) == (
        0.85,
        0.01,
        5,
        0.15,
    )
    for case in board["cases"]:
        assert house.one("SELECT sol_score($t, 50000, 10000)", t=case["target_ns"]) == pytest.approx(0.85)
    assert "not on this board" in house("target", "L1/007", "--user", "nobody").out


def test_the_python_api_returns_polars_frames(house):
    with Warehouse(house.home.root) as warehouse:
        assert warehouse.sql("SELECT count(*) FROM runs WHERE source = ?", ["kernelbench"]).item() == 6
        assert warehouse.compare("15", "11")["verdict"].item() == "faster"
        assert warehouse.leaderboard("L1/007", as_of=1)["implementation"][0] == "alpha"
        assert warehouse.find("rmsnorm", axes={"hidden_size": 4096})["leader"].to_list() == ["alpha", "delta"]
        assert warehouse.records("L2/007").height == 1
        assert warehouse.changes(since=1).filter(pl.col("source") == "kernelbench").height == 6
        assert warehouse.show("15")["rank"].item() == 1
        assert warehouse.target("L1/007")["score_to_beat"].item() == warehouse.targets()["leader_score"].max()
        assert warehouse.cite("15", format="bibtex").startswith("@misc")
        with pytest.raises(InputError):
            warehouse.show("no such run")


def test_every_view_and_column_has_a_comment(house):
    views = dict(
        house.rows(
            "SELECT view_name, comment FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal"
        )
    )
    assert views == schema.views()
    with Database(house.home) as db:
        for view in views:
            comments = db.sql(
                "SELECT comment FROM duckdb_columns() WHERE schema_name = 'main' AND table_name = $v", v=view
            ).column()
            assert all(comments) and len(comments) == len(schema.columns(db.connection, view))


def test_part_of_a_number_names_no_run(house):
    house("cite", "box/torch/level1/3", status=2)
    house("cite", "box/torch/level1/36")


def test_changes_since_a_date_include_that_day(house):
    day = house.one("SELECT min(fetched_at)::DATE::VARCHAR FROM snapshots")
    assert len(house("changes", "--since", day, "--format", "json").json) == house.one(
        "SELECT count(*) FROM runs"
    )


@pytest.mark.parametrize(
    ("command", "method", "arguments"),
    [
        *((name, name, ["L1/007"]) for name in ("find", "leaderboard", "records")),
        ("best", "best", ["rmsnorm"]),
        ("changes", "changes", []),
        ("standings", "standings", []),
        ("target", "targets", []),
        ("sql", "sql", ["FROM range(2)"]),
    ],
)
def test_json_and_python_get_the_same_page_and_caveats(house, command, method, arguments):
    whole = house(command, *arguments, "--format", "json").json
    last = len(whole) - 1
    page = house(command, *arguments, "--format", "json", "--offset", last, "--limit", 5)
    assert last > 0 and page.json == whole[last:] and f"of {len(whole)}." in page.err
    assert "set the offset to 1." in house(command, *arguments, "--limit", 1).err
    with Warehouse(house.home.root) as warehouse:
        frame = getattr(warehouse, method)(*arguments, offset=last, limit=5)
        assert (len(frame), frame.columns) == (1, list(whole[0]))
        assert warehouse.caveats() == page.err.splitlines()


def test_an_empty_answer_or_page_says_why(house):
    with Warehouse(house.home.root) as warehouse:
        assert warehouse.find("zzzz").is_empty() and warehouse.caveats() == ["No problem matches 'zzzz'."]
        assert (
            warehouse.leaderboard("L1/007", offset=99).is_empty()
            and "skips every row" in warehouse.caveats()[0]
        )
        assert "over a suite" in warehouse.leaderboard("L1/007")["caveats"][0][0] and not warehouse.caveats()
        with pytest.raises(InputError, match="limit must be 1 or more"):
            warehouse.changes(limit=0)
