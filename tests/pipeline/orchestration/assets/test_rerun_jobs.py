"""The reruns of fetched code, as Dagster jobs and as commands."""

from importlib.util import find_spec

import pytest
from dagster_runs import LOCAL_STATUSES, Dagster, kernelbench_folder, pyc_folder

from kernelhouse.pipeline.definitions import defs

pytestmark = pytest.mark.slow


def test_only_their_own_jobs_run_fetched_code():
    running = {
        job.name for job in defs.resolve_all_job_defs() if any(n.name.startswith("time_") for n in job.nodes)
    }
    assert running == {"evaluate", "rerun_kernelbench", "rerun_pyc"}
    assert not running & {schedule.job_name for schedule in defs.schedules}


@pytest.mark.skipif(find_spec("torch") is None, reason="needs the extra [torch]")
def test_a_problem_that_raises_fails_the_job_after_the_rest_is_published(house, tmp_path, caplog):
    caplog.set_level("INFO", "kernelhouse")
    repo = kernelbench_folder(tmp_path / "problems")
    options = {"repo": str(repo), "device": "cpu", "audit": False, "trials": 3, "host": "box"}

    run = Dagster(house)("rerun_kernelbench", time_kernelbench=options)

    assert str(repo) in caplog.messages[0]
    assert run.failed_steps == ["time_kernelbench"]
    assert run.errors.startswith("kernelbench-local: ") and "it is broken" in run.errors
    passed, failed = house.column(LOCAL_STATUSES, source="kernelbench-local")
    assert passed == "passed" != failed
    assert run.count("staged/kernelbench_local") == run.count("warehouse/runs") == 2
    assert "published" in run.shown["staged/kernelbench_local"]["note"].value.lower()
    assert run.shown["outputs/report"]["path"].value == str(house.home.report)


def test_where_there_is_no_sandbox_a_job_fails_unless_it_is_turned_off(house, tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELHOUSE_TEST_LANDLOCK_ABI", "0")
    repo = str(pyc_folder(tmp_path / "pyc"))
    assert "set sandbox to false" in Dagster(house)("rerun_pyc", time_pyc={"repo": repo}).errors
    assert not house.home.database.exists()
    timing = defs.resolve_job_def("rerun_pyc").get_subset(op_selection=["time_pyc"])
    unconfined = Dagster(house)(timing, time_pyc={"repo": repo, "sandbox": False})
    assert "it has nothing to run" in unconfined.errors


def test_the_command_names_the_repository_archives_and_prints_json(house, tmp_path):
    repo = pyc_folder(tmp_path / "pyc")

    done = house("rerun", "pyc", "--repo", repo, "--host", "box", "--format", "json", status=1)

    assert str(repo) in done.err.splitlines()[0]
    assert (done.json["workload"], done.json["host"]) == ("pyc", "box")
    assert done.json["failures"] == ["no kernel could be timed (it has nothing to run)"]
    assert house.one("SELECT snapshot_id, source, mode FROM snapshots") == (
        done.json["snapshot_id"],
        "pyc-local",
        "rerun",
    )
    assert done.json["verdicts"].startswith("Nothing was timed")
    assert "--kernel: " in house("rerun", "pyc", "--repo", repo, "--kernel", "absent", status=2).err
