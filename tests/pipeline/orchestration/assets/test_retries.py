"""Either retry of the UI does the failed work again and publishes it, or fails."""

import made_up
import pytest
from dagster._core.execution.api import create_execution_plan
from dagster_runs import RETRIES, TINY_CG, Dagster, loaded, pyc_folder

from kernelhouse.pipeline import definitions
from kernelhouse.pipeline.definitions import defs
from kernelhouse.pipeline.ingest import publish
from kernelhouse.pipeline.orchestration.assets.retries import when_steps_start
from kernelhouse.sources.registry import SOURCES

either_retry = pytest.mark.parametrize("strategy", RETRIES)
OUTPUTS = {"warehouse/runs", "outputs/parquet_snapshot", "outputs/report"}


@pytest.fixture(scope="module")
def ui():
    with loaded(definitions.__name__) as context:
        yield context


@pytest.fixture
def dagster(house):
    return Dagster(house)


def runs(house, source):
    return house.one("SELECT count(*) FROM runs WHERE source = $source", source=source)


def outputs_are_current(house):
    with publish.Database(house.home) as db:
        return db.stamp == publish.current_stamp(house.home) and not publish.outputs_behind(house.home, db)


@pytest.mark.slow
@either_retry
def test_a_fetch_after_an_outage(dagster, ui, house, sol, strategy):
    working, sol.intercept = sol.intercept, lambda handler, reply: (404, {"detail": "Not Found"})
    failed = dagster.refresh("sol-execbench")
    still_down = dagster.retry(ui, failed, strategy)
    sol.intercept = working
    mended = dagster.retry(ui, still_down, strategy)

    assert (failed.success, still_down.success, mended.success) == (False, False, True)
    assert house.column("SELECT complete FROM snapshots ORDER BY number") == [False, False, True]
    assert runs(house, "sol-execbench") == 6 and mended.shown.keys() >= OUTPUTS and outputs_are_current(house)
    assert {"fetch_complete", "reject_share"} <= {check.check_name for check in mended.checks if check.passed}


@pytest.mark.slow
@either_retry
def test_an_import_of_which_one_file_was_unreadable(dagster, ui, house, tmp_path, strategy):
    made_up.write(tmp_path / "lab" / "a" / "eval_results.json", made_up.evaluation(1.0))
    broken = made_up.write(tmp_path / "lab" / "b" / "eval_results.json", b'{"1": [{')
    failed = dagster("import_files", your_files={"paths": [str(tmp_path / "lab")], "level": 1})
    assert not failed.success and failed.count("warehouse/runs") == 1

    made_up.write(broken, made_up.evaluation(2.0, 3.0))
    mended = dagster.retry(ui, failed, strategy)

    assert mended.success and mended.count("outputs/parquet_snapshot") == 3
    assert mended.shown["staged/your_files"]["rows from this run"].value == 2


@pytest.mark.slow
@either_retry
def test_a_cg_rerun_whose_matrix_was_missing(dagster, ui, house, tmp_path, strategy):
    matrix = tmp_path / "a.mtx"
    failed = dagster(
        "rerun_cg", rerun=TINY_CG | {"case": "", "matrix": str(matrix), "candidates": "scipy-out"}
    )
    assert not failed.success and all(name.startswith("kernels/") for name in failed.red)

    matrix.write_text("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 2 3\n")
    mended = dagster.retry(ui, failed, strategy)

    assert mended.success and runs(house, "cg-local") and mended.shown.keys() >= OUTPUTS


@pytest.mark.slow
def test_an_import_without_paths_fails_again(dagster, ui):
    retry = dagster.retry(ui, dagster("import_files"), "FROM_ASSET_FAILURE")

    assert retry.red == {"raw/your_files"} and "paths: there is nothing to import" in retry.errors


def test_a_rerun_of_fetched_code_is_timed_again(dagster, ui, house, tmp_path):
    """The UI offers these jobs no retry from asset failure."""
    failed = dagster("rerun_pyc", time_pyc={"repo": str(tmp_path / "pyc")})
    assert failed.started == failed.failed_steps == ["time_pyc"]

    # A step that is picked alone must not wait for the output of one that failed.
    job = defs.resolve_job_def("rerun_pyc")
    assert when_steps_start(
        create_execution_plan(job, step_keys_to_execute=["publish_rerun"])
    ).require_upstream_step_success

    pyc_folder(tmp_path / "pyc")  # Its one kernel cannot be timed, so each rerun is published and fails.
    for count in (1, 2):
        failed = dagster.retry(ui, failed, "FROM_FAILURE")
        assert failed.failed_steps == ["time_pyc"] and failed.shown.keys() >= OUTPUTS
        assert house.one("SELECT count(*) FROM snapshots WHERE mode = 'rerun'") == count


@pytest.mark.slow
@either_retry
def test_a_snapshot_that_was_left_out_is_read_again(dagster, ui, house, monkeypatch, strategy):
    with monkeypatch.context() as patch:
        patch.setitem(vars(SOURCES["pyc"]), "normalize", lambda snapshot, sink: {}["bug in normalize"])
        failed = dagster.refresh("pyc", sample=True)
        still_broken = dagster.retry(ui, failed, strategy)
    mended = dagster.retry(ui, still_broken, strategy)

    assert (failed.success, still_broken.success, mended.success) == (False, False, True)
    assert runs(house, "pyc") > 0


@pytest.mark.slow
@either_retry
def test_a_failed_check_of_the_warehouse_fails_again(dagster, ui, sol, strategy):
    sol.row(10)["latency_ms"] = "soon"
    retry = dagster.retry(ui, dagster.refresh("sol-execbench"), strategy)

    assert retry.failed_steps == ["warehouse__rejects_reject_share"]
