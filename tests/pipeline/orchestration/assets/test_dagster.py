"""The definitions, and real Dagster runs of them."""

import base64
import json
import re
from contextlib import closing

import duckdb
import made_up
import pytest
from dagster import (
    AssetKey,
    AssetSelection,
    DagsterInstance,
    DefaultScheduleStatus,
    Definitions,
    TableMetadataValue,
)
from dagster_runs import TINY_CG, Dagster, assets, rows
from driver import House
from fake_sol import FakeSol, submission
from made_up_reruns import audited, rerun, timed

from kernelhouse.kernels.registry import WORKLOADS
from kernelhouse.pipeline.definitions import defs
from kernelhouse.pipeline.ingest import reruns
from kernelhouse.pipeline.orchestration import instance
from kernelhouse.pipeline.orchestration.assets import checks, files, launchpad, resources, stored
from kernelhouse.sources.base.settings import Setting
from kernelhouse.sources.base.source import ImportOptions

pytestmark = pytest.mark.slow

HOSTILE = "<script>alert(1)</script> ![x](http://127.0.0.1:9/x) **bold** '; --"
SOL = assets("raw/sol_execbench", "staged/sol_execbench")
CG = assets("kernels/cg_cpu", "staged/cg_local")
YOUR_FILES = assets("raw/your_files", "staged/your_files")
VIEWS = AssetSelection.groups("warehouse").without_checks()
CHECKS = AssetSelection.checks(*checks.CHECKS)


@pytest.fixture
def dagster(house):
    return Dagster(house)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """The home of `first` and `second`. Publishing takes seconds, so several tests read each run."""
    return Dagster(House(tmp_path_factory.mktemp("dagster") / "home"))


@pytest.fixture(scope="module")
def first(shared):
    """A fetch and a rerun. Like "Materialize all", it includes the import and gives it no paths."""
    with closing(FakeSol()) as sol:
        sol.submissions = [submission(10, HOSTILE + "\x1b[2J", 0.6, 0.037)]
        shared.house.set(sol_url=sol.url)
        options = TINY_CG | {"candidates": "native,numpy-out", "host": "bench-7"}
        return shared((SOL | CG | YOUR_FILES).downstream(), rerun=options)


@pytest.fixture(scope="module")
def second(shared, first, tmp_path_factory):
    """A rerun with no peer, and an import into a home that has more results than a preview shows."""
    house, folder = shared.house, tmp_path_factory.mktemp("user")

    def evaluation(name, *runtimes):
        return made_up.write(folder / name / "eval_results.json", made_up.evaluation(*runtimes))

    def audit(host, problems, **verdicts):
        results = [timed(number, 1.0, **audited(**verdicts)) for number in problems]
        return json.dumps(rerun("kernelbench", *results, id=host, host=host)).encode()

    labels = {"host": "rig", "level": 1}
    house.stage(made_up.write(folder / "baseline_time_torch.json", made_up.baseline(1.0, 1.0)), host="rig")
    house.stage(*(evaluation(f"a{number}", 2.0 + number, 2.0) for number in range(10)), **labels)
    reruns.archive_result(house.home, audit("old", range(11, 22), zeros_pass=True), "first")
    reruns.archive_result(house.home, audit("new", [30]), "second")
    (folder / "a.mtx").write_text("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 2 3\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        return shared(
            CG | YOUR_FILES | VIEWS,
            rerun={"matrix": "~/a.mtx", "candidates": "scipy-out", "rounds": 2},
            your_files={"paths": [str(evaluation("zebra", 0.5, 0.01))], **labels},
        )


def test_the_definitions_load_with_the_schedule_off():
    Definitions.validate_loadable(defs)
    assert [schedule.default_status for schedule in defs.schedules] == [DefaultScheduleStatus.STOPPED]


def test_telemetry_is_off(house):
    with DagsterInstance.from_config(str(instance.prepare(house.home))) as dagster:
        assert not dagster.telemetry_enabled


def test_the_graph_reads_from_left_to_right_and_all_of_it_is_described():
    layers = ["raw", "staged", "warehouse", "outputs"]
    graph = defs.resolve_asset_graph()
    for node in graph.asset_nodes:
        assert node.description, node.key
        for parent in graph.get_parents(node):
            assert layers.index(node.group_name) - layers.index(parent.group_name) in (0, 1), node.key
    assert all(graph.get_check_spec(key).description for key in graph.asset_check_keys)


@pytest.mark.parametrize("job", ["refresh", "fetch", "rerun_cg", "import_files"])
def test_every_asset_job_ends_with_the_snapshot_and_the_report(job):
    made = defs.resolve_job_def(job).asset_layer.executable_asset_keys
    assert {AssetKey(["outputs", "report"]), AssetKey(["outputs", "parquet_snapshot"])} <= made


def test_no_option_defaults_to_null_which_the_launchpad_would_hide():
    fields = [field for one in WORKLOADS.values() for field in launchpad.schema(one.options).values()]
    assert None not in [field.default_value for field in fields]
    assert None not in files.ImportConfig().model_dump().values()


def test_the_launchpad_takes_every_option_of_an_import_and_messages_name_its_keys():
    assert set(files.ImportConfig.model_fields) == {"paths", "format", *vars(ImportOptions())}
    columns = {"time_column": "t", "axis_columns": ["n"]}
    assert files.ImportConfig(paths=["a.csv"], **columns).options() == ImportOptions(**columns)
    said = files.in_launchpad_words("Give --time-column, --axis-column or --as, not --no-such.")
    assert said == "Give `time_column`, `axis_columns` or `format`, not --no-such."


def test_a_new_setting_appears_in_the_launchpad_and_a_secret_only_by_its_variable(monkeypatch):
    declared = [Setting("toy_url", "Where Toy is.", None), Setting("toy_key", "Toy's key.", None, "secret")]
    monkeypatch.setattr(resources, "SETTINGS", declared)

    offered = resources.upstreams().to_fields_dict()

    assert set(offered) == {"sample", "toy_url", "toy_key_variable"}
    assert offered["toy_url"].description.startswith("Where Toy is.")
    assert offered["toy_key_variable"].default_value == "KERNELHOUSE_TOY_KEY"


def test_every_asset_has_a_count_columns_and_a_preview_in_which_a_name_stays_text(shared, first):
    run, house = first, shared.house

    assert run.success and run.faults == {} and not run.errors
    for metadata in run.shown.values():
        assert metadata["dagster/row_count"].value >= 0 and "sample" not in metadata
        assert all(column.description for column in metadata["dagster/column_schema"].schema.columns)
        assert isinstance(metadata["preview"], TableMetadataValue)
    for asset in ("staged/sol_execbench", "warehouse/runs", "warehouse/leaderboard"):
        assert HOSTILE + r"\x1b[2J" in [row["implementation"] for row in rows(run.shown[asset]["preview"])]
    # Only a table is shown as plain text; any other kind of value might be read as Markdown.
    others = [v for shown in run.shown.values() for v in shown.values() if type(v) is not TableMetadataValue]
    assert not any("alert(1)" in str(value.value) for value in others)
    assert run.shown["warehouse/runs"]["path"].value == str(house.home.database)
    assert run.shown["outputs/report"]["path"].value == str(house.home.report)
    assert run.count("outputs/report") == run.count("warehouse/runs") > 0


def test_a_rerun_shows_its_own_campaign_and_no_other(shared, first, second):
    house = shared.house

    assert first.success
    [row] = rows(first.shown["warehouse/cg_speedups"]["preview"])
    assert (row["host"], row["case_name"], row["peer"]) == ("bench-7", "dense-64", "numpy-out")
    day = house.one("SELECT DISTINCT observed_at::DATE::TEXT FROM cg_runs WHERE host = 'bench-7'")
    assert row["measured_at"].startswith(day)
    chart = first.shown["kernels/cg_cpu"]["chart"].value
    assert base64.b64decode(re.search(r"base64,(.+?)\)", chart)[1]).startswith(b"\x89PNG")

    assert second.success and "chart" not in second.shown["kernels/cg_cpu"]
    assert second.shown["warehouse/cg_speedups"]["chart"].value == chart
    alone = shared(assets("staged/cg_local"))
    assert alone.count("staged/cg_local") == house.one("SELECT count(*) FROM cg_runs") == 3
    assert alone.shown["staged/cg_local"]["rows from this run"].value == 0


def test_an_import_says_what_the_command_says_and_names_what_it_cannot_read(dagster, house, tmp_path):
    (folder := tmp_path / "lab").mkdir()
    (folder / "eval_results.json").write_text(json.dumps(made_up.evaluation(1.0)))
    options = {"paths": [str(folder)], "host": "rig-2", "name": None, "level": 1}
    assert dagster(YOUR_FILES, your_files=options).success

    (folder / "cut-short.json").write_text('{"level1": {')
    run = dagster("import_files", your_files=options | {"precision": "fp32"})

    assert run.failed_steps[0] == "your_files" and "cut-short.json" in run.errors
    assert "cut-short.json" in run.faults["files_readable"][0]["cause"]
    shown = run.shown["staged/your_files"]
    assert "replaces the import" in rows(shown["imported"])[0]["notes"] and "replaces the import" in run.log
    [after] = rows(shown["after publishing"])
    assert "baseline" in after["note"] and after["note"] in run.log
    assert house.one("SELECT DISTINCT facets ->> 'host' FROM groups") == "rig-2"

    idle = dagster(YOUR_FILES)
    assert idle.success and idle.count("staged/your_files") == run.count("warehouse/runs") > 0


def test_new_rows_are_counted_in_a_home_whose_path_looks_like_a_pattern(tmp_path):
    for folder, times in (("home 1", [1.0]), ("home [1]", [1.0, 2.0])):
        house = House(tmp_path / folder)
        [file] = house.stage(made_up.write(tmp_path / "b.json", made_up.baseline(*times))).files
        with house.home.writing():
            assert stored._new_rows(house.home, [file.staged.snapshot], [file.staged.snapshot])[0] == len(
                times
            )


def test_previews_lead_with_what_the_run_brought(second):
    run = second
    scores = run.shown["warehouse/kernelbench_scores"]
    assert run.count("warehouse/kernelbench_scores") > 10 and rows(scores["preview"])[0]["name"] == "zebra"
    [suspect] = rows(scores["suspect samples"])
    assert (suspect["name"], suspect["problem_id"], suspect["sample_id"]) == ("zebra", 2, 0)
    assert [row["host"] for row in rows(run.shown["warehouse/kernelbench_audit"]["preview"])[:2]] == [
        "new",
        "old",
    ]
    assert run.shown["staged/your_files"]["rows from this run"].value == 2


def test_rows_from_this_run_are_the_new_ones(dagster, sol):
    first, again = (dagster(SOL).shown["staged/sol_execbench"] for _ in range(2))
    sol.submissions.append(submission(99, "newcomer", 0.1, 9.0))
    grown = dagster(SOL).shown["staged/sol_execbench"]

    before, after = (shown["dagster/row_count"].value for shown in (first, grown))
    assert [shown["rows from this run"].value for shown in (first, again, grown)] == [
        before,
        0,
        after - before,
    ]
    assert {row["implementation"] for row in rows(grown["preview"])} == {"newcomer"}


def test_rejects_findings_and_a_source_that_shrinks_are_named(dagster, house, sol):
    sol.row(13).update(username=HOSTILE, latency_ms=0.001)
    house.fetch(publish=False)
    sol.submissions = [sol.row(10) | {"latency_ms": "soon"}, sol.row(13)]
    house.fetch()
    run = dagster(CHECKS)
    faults = run.faults

    assert run.failed_steps == ["warehouse__rejects_reject_share"] and "latency_ms" in run.errors
    assert set(faults) == {"reject_share", "no_findings", "row_counts_hold", "lists_still_answer"}
    assert "latency_ms" in faults["reject_share"][0]["reason"]
    assert faults["reject_share"][0]["locator"].startswith(sol.url)
    assert [(row["code"], row["implementation"]) for row in faults["no_findings"]] == [
        ("beats_bound", HOSTILE)
    ]
    [shrunk] = faults["row_counts_hold"]
    assert (shrunk["source"], shrunk["runs_before"], shrunk["runs"]) == ("sol-execbench", 6, 1)
    assert {row["source"] for row in faults["lists_still_answer"]} == {"sol-execbench"}


def test_a_tampered_warehouse_names_the_digest_and_the_group(dagster, house, with_sol):
    digest, group = house.one("SELECT run_digest, group_key FROM runs WHERE external_id = 'submission/11'")
    house.close()
    house.home.database.chmod(0o644)
    with duckdb.connect(house.home.database) as db:
        tampered = """json_merge_patch(spec, '{"protocolDigest": "another"}')"""
        db.execute(f"UPDATE core.manifests SET spec = {tampered} WHERE digest = ?", [digest])
        db.execute("UPDATE core.groups SET family = 'another' WHERE group_key = ?", [group])
    faults = dagster(CHECKS).faults

    assert {row["digest"] for row in faults["digests_recompute"]} == {digest}
    assert faults["groups_share_facets"] == [{"group_key": group, "fault": "its facets give another key"}]
