"""The definitions, and real Dagster runs of them."""

import base64
import json
import os
import re
from unittest import mock

import duckdb
import pytest
from dagster import (
    AssetKey,
    AssetSelection,
    DagsterInstance,
    DefaultScheduleStatus,
    Definitions,
    TableMetadataValue,
    define_asset_job,
)
from fake_sol import submission

from kernelhouse.pipeline import instance
from kernelhouse.pipeline.assets import checks, files, kernels, warehouse
from kernelhouse.pipeline.definitions import INPUTS, defs

HOSTILE = "<script>alert(1)</script> ![x](http://127.0.0.1:9/x) **bold** '; --"
SOL = AssetSelection.assets(INPUTS["sol-execbench"])
VIEWS = AssetSelection.assets(*warehouse.VIEWS.values())
CHECKS = AssetSelection.checks(*checks.CHECKS)


def execute(house, job, **ops):
    """Run a job by its name, or any selection, with these steps' configuration."""
    known = defs
    if not isinstance(job, str):
        known, job = Definitions.merge(defs, Definitions(jobs=[define_asset_job("chosen", job)])), "chosen"
    config = {
        "ops": {name: {"config": options} for name, options in ops.items()},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    with mock.patch.dict(os.environ, house.settings):
        return known.resolve_job_def(job).execute_in_process(config, raise_on_error=False)


def shown(result):
    """What the UI shows on each asset of a run: the metadata of its last materialization."""
    events = result.get_asset_materialization_events()
    return {event.asset_key.to_user_string(): event.materialization.metadata for event in events}


def failed(result):
    """The rows at fault, for each check that failed."""
    return {
        check.check_name: [record.data for record in check.metadata["at fault"].records]
        for check in result.get_asset_check_evaluations()
        if not check.passed
    }


def baseline_folder(tmp_path):
    timing = {"mean": 2.0, "std": 0.1, "min": 1.9, "max": 2.2, "num_trials": 100, "hardware": "NVIDIA L4"}
    (folder := tmp_path / "lab").mkdir()
    (folder / "baseline_time_torch.json").write_text(json.dumps({"level1": {"19_ReLU.py": timing}}))
    return folder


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


@pytest.mark.parametrize("job", [job.name for job in defs.jobs])
def test_every_job_ends_with_the_snapshot_and_the_report(job):
    made = defs.resolve_job_def(job).asset_layer.executable_asset_keys
    assert {AssetKey(["outputs", "report"]), AssetKey(["outputs", "parquet_snapshot"])} <= made


@pytest.mark.parametrize("options", [kernels.RerunConfig, files.ImportConfig])
def test_no_option_defaults_to_null_which_the_launchpad_would_hide(options):
    assert None not in options().model_dump().values()


def test_every_asset_has_a_count_columns_and_a_preview_in_which_a_name_stays_text(house, sol):
    sol.submissions = [submission(10, HOSTILE + "\x1b[2J", 0.6, 0.037)]
    result = execute(house, SOL.downstream())

    assert result.success
    assert failed(result) == {}
    assets = shown(result)
    for metadata in assets.values():
        assert metadata["dagster/row_count"].value >= 0
        assert all(column.description for column in metadata["dagster/column_schema"].schema.columns)
        assert isinstance(metadata["preview"], TableMetadataValue)
    for asset in ("staged/sol_execbench", "warehouse/runs", "warehouse/leaderboard"):
        assert assets[asset]["preview"].records[0].data["implementation"] == HOSTILE + r"\x1b[2J"
    # Only a table is shown as plain text; any other kind of value might be read as Markdown.
    others = [
        v for metadata in assets.values() for v in metadata.values() if type(v) is not TableMetadataValue
    ]
    assert not any("alert(1)" in str(value.value) for value in others)
    assert assets["outputs/report"]["path"].value == str(house.home.report)
    assert "007_rms_norm" in house.home.report.read_text()


def test_a_rerun_takes_its_options_and_the_cg_assets_get_charts(house):
    inputs = AssetSelection.assets(kernels.rerun, INPUTS["cg-baseline"])
    options = {"case": "dense-64", "candidates": "native,numpy-out", "rounds": 2, "host": "bench-7"}
    result = execute(
        house, (inputs | VIEWS) - CHECKS - AssetSelection.assets(kernels.DEVICES["cuda"]), rerun=options
    )

    assert result.success
    assert house.rows("SELECT host, case_name, peer FROM cg_speedups WHERE evidence = 'controlled'") == [
        ("bench-7", "dense-64", "numpy-out")
    ]
    charts = {
        asset: metadata["chart"].value for asset, metadata in shown(result).items() if "chart" in metadata
    }
    assert set(charts) == {"kernels/cg_cpu", "staged/cg_baseline", "warehouse/cg_speedups"}
    assert charts["kernels/cg_cpu"] == charts["warehouse/cg_speedups"] != charts["staged/cg_baseline"]
    for chart in charts.values():
        assert base64.b64decode(re.search(r"base64,(.+?)\)", chart)[1]).startswith(b"\x89PNG")


def test_the_import_job_publishes_what_it_can_read_and_names_what_it_cannot(house, tmp_path):
    folder = baseline_folder(tmp_path)
    (folder / "cut-short.json").write_text('{"level1": {')
    result = execute(
        house, "import_files", your_files={"paths": [str(folder)], "host": "rig-2", "name": None}
    )

    assert result.success
    assert house.one("SELECT facets ->> 'host' FROM groups") == "rig-2"
    assert shown(result)["warehouse/runs"]["dagster/row_count"].value == 1
    assert "rig-2" in house.home.report.read_text()
    [fault] = failed(result)["files_readable"]
    assert "cut-short.json" in fault["cause"]


def test_an_import_of_a_missing_path_fails_with_the_path(house, tmp_path):
    result = execute(house, "import_files", your_files={"paths": [str(tmp_path / "absent.json")]})

    [event] = result.get_step_failure_events()
    assert "absent.json does not exist" in event.step_failure_data.error.message
    assert not house.home.database.exists()


def test_a_failed_fetch_names_its_cause_and_the_rest_goes_on(house, sol):
    sol.intercept = lambda handler, reply: (404, {"detail": "Not Found"})
    result = execute(house, (SOL | VIEWS) - CHECKS)

    [fault] = failed(result)["fetch_complete"]
    assert "404" in fault["cause"]
    assert "raw/sol_execbench" not in shown(result)
    assert "warehouse/runs" in shown(result)


@pytest.mark.parametrize(("option", "value"), [("case", "dense-0"), ("preset", "fastest")])
def test_a_rerun_that_cannot_start_names_the_option(house, option, value):
    result = execute(house, AssetSelection.assets(kernels.rerun), rerun={option: value})

    assert value in failed(result)["reruns_pass"][0]["cause"]


def test_rejects_and_findings_name_their_rows(house, sol):
    sol.row(10)["latency_ms"] = "soon"
    sol.row(13).update(username=HOSTILE, latency_ms=0.001)
    house.fetch()
    faults = failed(execute(house, CHECKS))

    assert set(faults) == {"reject_share", "no_findings"}
    assert "latency_ms" in faults["reject_share"][0]["reason"]
    assert faults["reject_share"][0]["locator"].startswith(sol.url)
    assert [(row["code"], row["implementation"]) for row in faults["no_findings"]] == [
        ("beats_bound", HOSTILE)
    ]


def test_a_source_that_shrinks_is_named(house, sol):
    house.fetch(publish=False)
    sol.submissions = [sol.row(10)]
    house.fetch()
    faults = failed(execute(house, CHECKS))

    assert set(faults) == {"row_counts_hold", "lists_still_answer"}
    [shrunk] = faults["row_counts_hold"]
    assert (shrunk["source"], shrunk["runs_before"], shrunk["runs"]) == ("sol-execbench", 6, 1)
    assert {row["source"] for row in faults["lists_still_answer"]} == {"sol-execbench"}


def test_a_tampered_warehouse_names_the_digest_and_the_group(house, sol):
    house.fetch()
    digest, group = house.one("SELECT run_digest, group_key FROM runs WHERE external_id = 'submission/11'")
    house.home.database.chmod(0o644)
    with duckdb.connect(house.home.database) as db:
        tampered = """json_merge_patch(spec, '{"protocolDigest": "another"}')"""
        db.execute(f"UPDATE core.manifests SET spec = {tampered} WHERE digest = ?", [digest])
    faults = failed(execute(house, CHECKS))

    assert {row["digest"] for row in faults["digests_recompute"]} == {digest}
    assert faults["groups_share_facets"] == [{"group_key": group, "fault": "it mixes protocols"}]
