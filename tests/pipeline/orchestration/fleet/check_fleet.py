"""The fleet for real: Redis, PostgreSQL and workers. `make fleet-test` runs it, and plain pytest does not."""

import json
import os
import signal
import time
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import fleet_services as services
import made_up
import pytest
from dagster import (
    AssetKey,
    DagsterInstance,
    DagsterRunStatus,
    RunsFilter,
    build_reconstructable_job,
    serialize_value,
)
from dagster._core.execution.api import execute_run
from dagster_runs import LOCAL_STATUSES, RETRIES, Run, create_retry, kernelbench_folder, loaded, pyc_folder
from driver import COMMAND, ROOT, House, wait_for
from fleet_services import SECRET, running

TINY = ("--device=cpu", "--case=dense-64", "--candidates=numpy-out", "--rounds=2")
PATIENCE_S = 3
RERUN = "rerun_on_pool"
DEFINITIONS = "kernelhouse.pipeline.orchestration.fleet.definitions"


class Fleet:
    """A coordinator, and workers that each have a folder of their own."""

    def __init__(self, root, stack, **settings):
        self.root, self._stack, self._started = root, stack, []
        self.settings = settings | {"fleet_patience_s": PATIENCE_S}
        self.house = House(root / "coordinator").set(**self.settings, fleet_pools="east,west")

    def workers(self, *pools):
        """One for each name. Starting one is slow, so those that an earlier test left alive serve again."""
        spare, chosen = [process for process in self._started if process.poll() is None], []
        for pool in pools:
            alive = (one for one in spare if one.args[-2:] == ["worker", pool] and one not in chosen)
            chosen.append(next(alive, None) or self._start(self._own_machine, "worker", pool))
        for worker in chosen:
            wait_for(lambda w=worker: w.poll() is not None or "Serving" in w.log.read_text(), "a worker")
            assert worker.poll() is None, worker.log.read_text()
        return chosen

    def rerun(self, workload, *options):
        return self._start(lambda _: self.house, "run", workload, *options)

    def run(self, *options):
        return self._start(lambda _: self.house, "run", *TINY, *options)

    def _own_machine(self, folder):
        return House(folder / "home").set(**self.settings, fleet_folder=folder / "campaigns")

    def _start(self, machine, *arguments):
        (folder := self.root / f"{arguments[0]}-{len(self._started)}").mkdir()
        # A killed worker cannot remove its temporary folder.
        log, environment = (
            folder.with_suffix(".log"),
            machine(folder).environment | {"TMPDIR": str(self.root)},
        )
        process = self._stack.enter_context(
            running([*COMMAND, "fleet", *arguments], log, env=environment, cwd=folder)
        )
        process.folder, process.log = folder, log
        self._started.append(process)
        return process

    def history(self, pool):
        """The status and the events of the pool's latest run."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("KERNELHOUSE_FLEET_POSTGRES_URL", self.settings["fleet_postgres_url"])
            with DagsterInstance.from_config(str(self.house.home.root / "fleet")) as dagster:
                [run] = dagster.get_runs(RunsFilter(tags={"dagster/partition": pool}), limit=1)
                entries = dagster.all_logs(run.run_id)
        assert SECRET not in serialize_value([run, *entries])
        return run.status, [entry.dagster_event for entry in entries if entry.dagster_event]

    def retry(self, strategy):
        """Retry the latest run of `fleet run` that failed, as the UI does."""
        with (
            mock.patch.dict(os.environ, self.house.settings),
            loaded(DEFINITIONS) as ui,
            DagsterInstance.from_config(str(self.house.home.root / "fleet")) as dagster,
        ):
            failed = dagster.get_runs(RunsFilter(statuses=[DagsterRunStatus.FAILURE]))
            parent = next(run for run in failed if not run.parent_run_id)
            retry = create_retry(ui, dagster, parent.run_id, strategy)
            job = build_reconstructable_job(DEFINITIONS, "job", (retry.job_name,))
            return Run(execute_run(job, retry, dagster), dagster)

    def queued(self, pool):
        from redis import Redis

        with Redis.from_url(self.settings["fleet_redis_url"]) as redis:
            return redis.llen(f"pool.{pool}")

    def published(self, label):
        query = "SELECT DISTINCT campaign FROM cg_runs WHERE host = $label AND status = 'passed'"
        return set(self.house.column(query, label=label))


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    if not (find_spec("dagster_celery") and find_spec("dagster_postgres")):
        pytest.fail("The extra `fleet` is not installed. Run: pip install '.[fleet]'", pytrace=False)
    # By default SIGTERM would end pytest at once, and leave the services running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = tmp_path_factory.mktemp("services")
    with services.redis(folder) as redis, services.postgres(folder) as postgres, ExitStack() as stack:
        yield Fleet(
            tmp_path_factory.mktemp("fleet"), stack, fleet_redis_url=redis, fleet_postgres_url=postgres
        )


@pytest.fixture(autouse=True)
def no_file_holds_the_password(fleet):
    yield
    files = [path for path in fleet.root.rglob("*") if path.is_file()]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []


def finished(run, status):
    wait_for(lambda: run.poll() is not None, "the command to end")
    text = run.log.read_text()
    assert run.returncode == status and "Traceback" not in text, text
    return text


def unfinished_campaigns(worker):
    return list(worker.folder.glob("campaigns/*.json"))


def mid_step(*workers):
    """The first of them to begin a campaign."""
    return wait_for(lambda: next(filter(unfinished_campaigns, workers), None), "a campaign to begin")


def campaigns_sent(events):
    sent = [
        event.step_materialization_data.materialization for event in events if event.is_step_materialization
    ]
    return {m.metadata["campaign"].value for m in sent if m.asset_key == AssetKey(["kernels", "cg_cpu"])}


def places(events):
    """Each step, and the pool of the worker that ran it."""
    begun = [event for event in events if event.is_engine_event and "in celery worker" in event.message]
    names = [(event.step_key, event.engine_event_data.metadata["Celery worker"].value) for event in begun]
    return [(step, name.partition("@")[0]) for step, name in names if "@" in name]


def kinds(events):
    return [event.event_type_value for event in events if event.step_key == RERUN]


def test_two_workers_with_separate_folders(fleet):
    east, west = fleet.workers("east", "west")

    text = finished(fleet.run("--host=both"), status=0)

    sent = set()
    for pool in ("east", "west"):
        status, events = fleet.history(pool)
        assert status == DagsterRunStatus.SUCCESS and f"{pool}: published" in text
        assert places(events) == [(RERUN, pool)]
        sent |= campaigns_sent(events)
    assert len(sent) == 2 and fleet.published("both") == sent
    for worker in (east, west):
        assert sorted(path.name for path in worker.folder.rglob("*")) == [
            "campaigns",
            "timing.lock",
            "worker.lock",
        ]
    # Dagster would pass a step's output through this folder, which only a shared disk makes work.
    assert not (fleet.house.home.root / "fleet" / "storage").exists()
    fleet.house("verify")


def test_a_worker_reruns_fetched_code_and_any_waiting_file_is_collected(fleet, tmp_path):
    from kernelhouse.pipeline.orchestration.fleet.mailbox import Mailbox
    from kernelhouse.pipeline.orchestration.fleet.settings import FleetSettings

    fleet.workers("east")
    mailbox = Mailbox(
        FleetSettings(**{n.removeprefix("fleet_"): v for n, v in fleet.settings.items()}, pools="east")
    )
    mailbox.send("west", b'{"format": "of a later release"}')
    mailbox.send("west", json.dumps(made_up.cg_campaign(made_up.cg_worker({"native": [100]}))).encode())
    kernelbench = ("--repo", str(kernelbench_folder(tmp_path / "problems")), "--device=cpu", "--no-audit")

    text = finished(fleet.rerun("kernelbench", "--pool=east", "--host=box", *kernelbench), status=1)

    status, events = fleet.history("east")
    assert status == DagsterRunStatus.FAILURE and places(events) == [("time_kernelbench_on_pool", "east")]
    assert "it is broken" in text and "no format that this version reads" in text
    # The first problem fails if it sees any of the fleet's settings.
    assert fleet.house.column(LOCAL_STATUSES, source="kernelbench-local")[0] == "passed"
    assert fleet.house.one("SELECT count(*) FROM cg_runs WHERE latency_ns = 100") == 1
    [unread] = mailbox.waiting()
    mailbox.delete(unread)

    text = finished(fleet.rerun("pyc", "--pool=east", "--repo", str(pyc_folder(tmp_path / "pyc"))), status=1)

    assert "no kernel could be timed" in text
    assert (
        fleet.house.one("SELECT count(*) FROM snapshots WHERE source = 'pyc-local' AND mode = 'rerun'") == 1
    )
    assert fleet.retry("FROM_FAILURE").failed_steps == ["time_pyc_on_pool"]
    assert fleet.house.one("SELECT count(*) FROM snapshots WHERE source = 'pyc-local'") == 2


@pytest.mark.skipif(not find_spec("torch"), reason="needs the extra [torch]")
def test_a_worker_evaluates_kernels(fleet):
    fleet.workers("east")
    example = ROOT / "docs" / "examples" / "evaluate"
    options = ("--reference", str(example / "reference.py"), "--device=cpu", "--pool=east")

    text = finished(fleet.rerun("evaluate", str(example / "wrong_axis.py"), *options), status=4)

    assert "east: published. Not all are correct" in text
    assert places(fleet.history("east")[1]) == [("time_evaluate_on_pool", "east")]
    assert fleet.house.one("SELECT name, verdict FROM evaluations") == ("wrong_axis", "wrong")
    finished(fleet.rerun("evaluate", str(example / "sum_first.py"), *options), status=0)


def test_either_retry_times_again_on_the_pool_and_publishes(fleet, tmp_path):
    fleet.workers("east")
    matrix = tmp_path / "a.mtx"
    options = ("--device=cpu", f"--matrix={matrix}", "--candidates=scipy-out", "--rounds=2", "--host=again")
    matrix.write_text("not a matrix")
    finished(fleet.rerun("cg", "--pool=east", *options), status=1)
    matrix.write_text("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 2 3\n")

    for count, strategy in enumerate(RETRIES, 1):
        retry = fleet.retry(strategy)
        assert retry.success and "outputs/report" in retry.shown
        assert (
            places(fleet.history("east")[1]) == [(RERUN, "east")] and len(fleet.published("again")) == count
        )


def test_a_busy_worker_takes_one_step_at_a_time_and_outlives_a_killed_coordinator(fleet):
    [east] = fleet.workers("east")
    doomed, second = fleet.run("--pool=east", "--host=first"), fleet.run("--pool=east", "--host=second")
    [begun] = unfinished_campaigns(mid_step(east))
    if json.loads(begun.read_bytes())["campaign"]["host"] == "second":
        doomed, second = second, doomed
    # Holding the step still stands in for a campaign that lasts longer than the coordinator's patience.
    [step] = map(int, Path(f"/proc/{east.pid}/task/{east.pid}/children").read_text().split())
    os.kill(step, signal.SIGSTOP)
    os.killpg(doomed.pid, signal.SIGKILL)
    wait_for(lambda: fleet.queued("east"), "the other step to be queued")
    time.sleep(PATIENCE_S + 2)
    assert fleet.queued("east") == 1 and unfinished_campaigns(east) == [begun]
    os.kill(step, signal.SIGCONT)

    finished(second, status=0)

    assert len(fleet.published("first")) == len(fleet.published("second")) == 1


def test_a_killed_worker_fails_its_step_and_loses_no_other_result(fleet):
    east, _ = fleet.workers("east", "west")
    run = fleet.run("--host=killed")
    os.killpg(mid_step(east).pid, signal.SIGKILL)

    text = finished(run, status=1)

    status, events = fleet.history("east")
    assert status == DagsterRunStatus.FAILURE and "A worker of the pool east died" in text
    assert kinds(events).count("STEP_UP_FOR_RETRY") == 1 and "STEP_FAILURE" in kinds(events)
    # The retry met a pool with no worker, and was taken back so that none runs it later.
    assert "The pool east has had no worker" in text and fleet.queued("east") == 0
    status, events = fleet.history("west")
    assert status == DagsterRunStatus.SUCCESS
    assert len(campaigns_sent(events)) == 1 and fleet.published("killed") == campaigns_sent(events)


def test_another_worker_of_the_pool_retries_a_killed_step(fleet):
    workers = fleet.workers("west", "west")
    run = fleet.run("--pool=west", "--host=retried")
    mid_step(*workers).kill()

    finished(run, status=0)

    _, events = fleet.history("west")
    assert places(events) == [(RERUN, "west")] * 2
    assert len(campaigns_sent(events)) == 1 and fleet.published("retried") == campaigns_sent(events)


@pytest.mark.parametrize("service", ["Redis", "Postgres"])
def test_a_wrong_password_is_reported_and_not_shown(fleet, tmp_path, service):
    name = f"fleet_{service.lower()}_url"
    wrong = {name: fleet.settings[name].replace(SECRET, f"{SECRET}-wrong")}

    done = House(tmp_path).set(**fleet.settings | wrong, fleet_pools="east")("fleet", "ui", status=1)

    assert f"correct KERNELHOUSE_{name.upper()}" in done.err and SECRET not in done.err
