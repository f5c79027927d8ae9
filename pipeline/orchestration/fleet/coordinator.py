"""Launching the fleet's jobs from the machine that holds the home."""

import logging
import multiprocessing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import dagster as dg

from ....warehouse.errors import InputError
from ....warehouse.storage.durable import write_file
from ....warehouse.storage.home import Home
from ...ingest import reruns
from .. import killed_runs
from ..assets import outcomes
from ..assets.rerun_jobs import BY_JOB
from ..launch import execute, failures
from . import assets, definitions, rerun_jobs, services
from .executor import PARTITION_TAG
from .mailbox import Mailbox
from .settings import PREFIX, FleetSettings

log = logging.getLogger(__name__)

_CANCEL_WITHIN_S = 10
# For each workload, its job and the step that takes its options.
_JOBS = {
    "cg": (definitions.rerun_job.name, assets.rerun_on_pool.op.name),
    **{workload.name: (job, rerun_jobs.step_name(workload)) for job, workload in BY_JOB.items()},
}


@dataclass(frozen=True)
class FleetRerun:
    """The outcome of a rerun on several pools."""

    pools: dict[str, list[str]]
    """What failed on each pool."""
    leftovers: list[str]
    """What failed in publishing the results that earlier runs left in the mailbox."""
    statuses: dict[str, int]
    """For each pool, the workload's own exit status: 4 if `evaluate` found a kernel not correct."""

    @property
    def exit_status(self) -> int:
        return 1 if self.failures else max(self.statuses.values(), default=0)

    @property
    def failures(self) -> list[str]:
        return [*(f"{pool}: {line}" for pool, lines in self.pools.items() for line in lines), *self.leftovers]


class _Ending(NamedTuple):
    failures: list[str]
    status: int = 0


def prepare(home: Home) -> Path:
    """The folder for `DAGSTER_HOME`: the settings of one machine, with PostgreSQL as storage."""
    here, folder = Path(__file__).parent, home.root / "fleet"
    parts = [(parent / "dagster.yaml").read_bytes() for parent in (here.parent, here)]
    write_file(folder / "dagster.yaml", b"\n".join(parts))
    # Opening it makes Dagster's tables, which runs that start together would race to do.
    with dg.DagsterInstance.from_config(str(folder)) as instance:
        killed_runs.mark_failed(instance)
    return folder


def rerun(
    home: Home, settings: FleetSettings, workload: str, pools: Sequence[str], options: Mapping[str, Any]
) -> FleetRerun:
    """Rerun a workload on these pools, or on all. A bad option raises `OptionError` at once."""
    if unknown := [pool for pool in pools if pool not in settings.pools]:
        raise InputError(
            f"There is no pool {unknown[0]!r}. {PREFIX}POOLS names: {', '.join(settings.pools)}."
        )
    reruns.options_for(workload, options)
    job, step = _JOBS[workload]
    given = {name: _as_config(value) for name, value in options.items() if value not in (None, "")}
    config = {"ops": {step: {"config": given}}}
    services.require(settings)
    dagster_home = prepare(home)
    ended = _run_on_pools(dagster_home, job, config, list(dict.fromkeys(pools)) or settings.pools)
    waiting = Mailbox(settings).waiting()
    return FleetRerun(
        pools={pool: ending.failures for pool, ending in ended.items()},
        leftovers=_execute(dagster_home, definitions.collect_job.name, {}, {}).failures if waiting else [],
        statuses={pool: ending.status for pool, ending in ended.items()},
    )


def _as_config(value: Any) -> Any:
    """An option's value as run configuration. Paths stay as typed, for the worker to resolve."""
    if isinstance(value, list | tuple):
        return [str(item) for item in value]
    return value if isinstance(value, bool) else str(value)


def _run_on_pools(
    dagster_home: Path, job: str, config: dict[str, Any], pools: list[str]
) -> dict[str, _Ending]:
    """One Dagster run for each pool, each in a process of its own, so that none waits for another."""
    spawn, processes, listening = multiprocessing.get_context("spawn"), [], {}
    for pool in pools:
        log.info("%s: waiting for a worker to run %s.", pool, job)
        receiver, sender = spawn.Pipe(duplex=False)
        processes.append(spawn.Process(target=_run_on_pool, args=(sender, dagster_home, job, config, pool)))
        processes[-1].start()
        sender.close()
        listening[receiver] = pool
    found = {pool: _Ending(["Its process ended without a result."]) for pool in pools}
    try:
        while listening:
            for receiver in [one for one in wait(list(listening)) if isinstance(one, Connection)]:
                try:
                    message = receiver.recv()
                except EOFError:
                    del listening[receiver]
                    continue
                if isinstance(message, _Ending):
                    found[listening[receiver]] = message
                else:
                    log.log(message.levelno, "%s", message.getMessage())
    except KeyboardInterrupt:
        # A terminal sends Ctrl-C to the children too. Otherwise SIGTERM makes each cancel its step.
        for process in processes:
            process.join(_CANCEL_WITHIN_S)
            process.terminate()
        raise
    finally:
        for process in processes:
            process.join()
    return found


def _run_on_pool(parent: Connection, dagster_home: Path, job: str, config: dict[str, Any], pool: str) -> None:
    logger = logging.getLogger("kernelhouse")
    logger.addHandler(QueueHandler(SimpleNamespace(put_nowait=parent.send)))
    logger.setLevel(logging.INFO)
    # The pools' runs take turns at the writer's lock, which is not worth a warning.
    logging.getLogger(Home.__module__).setLevel(logging.ERROR)
    with suppress(KeyboardInterrupt):  # The parent reports it.
        parent.send(_execute(dagster_home, job, config, {PARTITION_TAG: pool}))


def _execute(dagster_home: Path, job: str, config: dict[str, Any], tags: dict[str, str]) -> _Ending:
    with dg.DagsterInstance.from_config(str(dagster_home)) as instance:
        reconstructable = dg.build_reconstructable_job(definitions.__name__, definitions.job.__name__, (job,))
        result = execute(instance, reconstructable, definitions.__name__, config, tags)
        attempts = outcomes.attempts(instance, result.run_id)
        statuses = [int(facts["exit_status"].value) for facts in attempts if "exit_status" in facts]
        return _Ending(failures(result), *statuses[-1:])
