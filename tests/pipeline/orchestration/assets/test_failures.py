"""A failure ends as a failed run, with its source and cause at ERROR, after all else was published."""

import re

import made_up
import pytest
from dagster import AssetCheckKey, AssetKey, AssetSelection
from dagster_runs import TINY_CG, Dagster, assets, pyc_folder

from kernelhouse.kernels.cg import cuda
from kernelhouse.pipeline.definitions import defs
from kernelhouse.pipeline.ingest import fetch
from kernelhouse.pipeline.orchestration import launch
from kernelhouse.pipeline.orchestration.assets import metadata
from kernelhouse.sources.registry import SOURCES

pytestmark = pytest.mark.slow

RERUNS_PASS = AssetSelection.checks(AssetCheckKey(AssetKey(["staged", "cg_local"]), "reruns_pass"))
SOL = assets("raw/sol_execbench", "staged/sol_execbench")
YOUR_FILES = assets("raw/your_files", "staged/your_files")
VIEWS = AssetSelection.groups("warehouse")


@pytest.fixture
def dagster(house):
    return Dagster(house)


def failing_for(source, function):
    def wrapper(*arguments):
        if source in str(arguments):
            raise KeyError(f"bug in {function.__name__}")
        return function(*arguments)

    return wrapper


def test_sources_that_are_down_or_raise_fail_the_run_and_the_rest_is_published(
    dagster, house, sol, monkeypatch
):
    monkeypatch.setitem(vars(SOURCES["kernelbench"]), "fetch", lambda _: {}["bug in fetch"])
    monkeypatch.setattr(fetch, "stage", failing_for("source='pyc'", fetch.stage))
    monkeypatch.setattr(metadata, "raw_result", failing_for("cg_baseline", metadata.raw_result))
    house.set(pyc_url=f"{sol.url}/absent.json")
    run = dagster("fetch")

    assert not run.success
    for line in (
        "kernelindex: .* cannot be read",
        "kernelbench: .*KeyError.*bug in fetch",
        "pyc: .*404",
        "pyc: .*KeyError.*bug in stage",
        "cg-baseline: .*KeyError.*bug in raw_result",
    ):
        assert re.search(line, run.errors), run.errors
    assert "sol-execbench" not in run.errors
    assert "KeyError" in house.one("SELECT errors[1] FROM snapshots WHERE source = 'kernelbench'")
    failed = ("cg_baseline", "kernelbench", "kernelindex", "pyc")
    assert {step for step in run.failed_steps if step.startswith("fetch_")} == {f"fetch_{n}" for n in failed}
    assert run.red == {f"raw/{name}" for name in failed}
    assert "raw/kernelindex" not in run.shown and {"warehouse/runs", "outputs/report"} <= run.shown.keys()
    assert house.one("SELECT count(*) FROM runs WHERE source = 'sol-execbench'") == 6
    assert (house.home.exports / "latest" / "runs.parquet").exists()


def test_a_failed_fetch_alone_fails_and_still_counts_the_rows_that_are_kept(dagster, sol):
    kept = dagster(SOL).count("staged/sol_execbench")
    sol.intercept = lambda handler, reply: (404, {"detail": "Not Found"})

    for selection in (SOL, SOL.without_checks()):
        run = dagster(selection)
        assert not run.success and re.search("sol-execbench: .*404", run.errors)
        assert run.count("staged/sol_execbench") == kept > 0 and "raw/sol_execbench" not in run.shown


@pytest.mark.parametrize(
    ("job", "step", "options", "complaint"),
    [
        (
            assets("kernels/cg_cpu"),
            "rerun",
            {"preconditioner": "jacoby"},
            "cg-local: preconditioner: .*did you mean jacobi",
        ),
        (assets("kernels/cg_cpu"), "rerun", {"rounds": -1}, "cg-local: rounds: "),
        (assets("kernels/cg_cpu"), "rerun", {"case": "dense-65"}, "cg-local: case: .*did you mean dense-64"),
        (assets("kernels/cg_cpu"), "rerun", {"matrix": "~/absent.mtx"}, "cg-local: matrix: /.*absent.mtx"),
        ("rerun_kernelbench", "time_kernelbench", {"mode": "eagre"}, "kernelbench-local: mode: .*mean eager"),
        ("rerun_pyc", "time_pyc", {"repo": "absent"}, "pyc-local: repo: absent is neither"),
        (YOUR_FILES, "your_files", {"paths": [" "]}, "your-files: paths: one is empty"),
        (YOUR_FILES, "your_files", {"paths": ["."], "level": -1}, "your-files: `level` .*not -1"),
        (YOUR_FILES, "your_files", {"paths": ["absent.json"]}, "your-files: absent.json does not exist"),
        (YOUR_FILES, "your_files", {"paths": ["."], "host": "x" * 101}, "your-files: `host` must"),
    ],
)
def test_a_bad_option_is_refused_in_the_launchpads_words(dagster, house, job, step, options, complaint):
    run = dagster(job, **{step: options})

    assert run.failed_steps[0] == step and re.match(complaint, run.errors), run.errors
    assert "--" not in run.errors and "usage" not in run.errors
    assert run.red <= {"kernels/cg_cpu", "raw/your_files"} and not house.home.database.exists()


def test_a_bad_option_or_a_missing_gpu_turns_only_what_it_was_for_red(dagster, sol, monkeypatch):
    monkeypatch.setattr(cuda, "unavailable", lambda: "no CUDA GPU was found")
    both = assets("raw/pyc", "staged/pyc", "kernels/cg_cuda", "staged/cg_local") | YOUR_FILES | VIEWS
    no_gpu = dagster(both | SOL, rerun={"case": "dense-64"})
    # With nothing new fetched, publishing has nothing to build again.
    bad_option = dagster(both | assets("kernels/cg_cpu"), rerun={"preset": "fastest"})

    for run, red, cause in ((no_gpu, "kernels/cg_cuda", "no GPU"), (bad_option, "kernels/cg_cpu", "fastest")):
        assert run.failed_steps[0] == "rerun" and run.red == {red}
        assert cause in run.errors
        assert run.count("warehouse/runs") == 6 and "skipped" in run.shown["raw/pyc"]


def test_execute_in_process_also_publishes_before_it_fails(house, tmp_path):
    paths = [str(made_up.write(tmp_path / "lab" / "eval_results.json", made_up.evaluation(1.0)).parent)]
    made_up.write(tmp_path / "lab" / "cut-short.json", b'{"level1": {')
    for job, step, options, source in (
        ("import_files", "your_files", {"paths": paths, "level": 1}, "kernelbench"),
        ("rerun_pyc", "time_pyc", {"repo": str(pyc_folder(tmp_path / "pyc"))}, "pyc-local"),
    ):
        config = {
            "ops": {step: {"config": options}},
            "resources": {"house": {"config": {"path": str(house.home.root)}}},
        }
        assert (
            not defs.resolve_job_def(job)
            .execute_in_process(config | launch.QUIET, raise_on_error=False)
            .success
        )
        assert house.one("SELECT count(*) FROM snapshots WHERE source ^@ $source", source=source) == 1


def test_a_check_keeps_its_verdict_until_something_is_run(dagster):
    assert dagster(RERUNS_PASS).checks == []
    dagster(assets("kernels/cg_cpu"), rerun={"preconditioner": "jacoby"})

    executed, passed_through = dagster(RERUNS_PASS), dagster(assets("staged/cg_local"))
    for run in (executed, passed_through):
        assert "jacoby" in run.faults["reruns_pass"][0]["cause"]
    assert not executed.success and passed_through.success

    assert dagster(assets("kernels/cg_cpu"), rerun=TINY_CG).success
    assert [check.passed for check in dagster(RERUNS_PASS).checks] == [True]


def test_a_sample_is_labelled_and_a_reader_that_raises_fails_the_run_last(dagster, house, monkeypatch):
    def broken(snapshot, sink):
        raise KeyError("bug in normalize")

    monkeypatch.setitem(vars(SOURCES["pyc"]), "normalize", broken)
    run = dagster((SOL | assets("raw/pyc", "staged/pyc")).downstream(), upstreams={"sample": True})

    assert run.failed_steps[0] == "publish" and "outputs/report" in run.shown
    assert re.search("(?i)pyc.*bug in normalize", run.errors), run.errors
    assert house.column("SELECT DISTINCT source FROM runs") == ["sol-execbench"]
    for asset in ("raw/sol_execbench", "staged/sol_execbench", "warehouse/runs"):
        assert "bundled sample" in run.shown[asset]["sample"].value
    assert dagster.instance.get_runs()[0].tags["kernelhouse/data"] == "sample"
