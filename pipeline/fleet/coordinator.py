"""Launching the fleet's jobs from the machine that holds the home."""

import logging
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dagster import DagsterInstance, build_reconstructable_job, execute_job

from ...kernels.cg import cli as bench
from ...warehouse.storage.durable import write_file
from ...warehouse.storage.home import Home
from .. import killed_runs
from ..launch import QUIET, failures
from . import assets, definitions
from .executor import PARTITION_TAG

log = logging.getLogger(__name__)


def prepare(home: Home) -> Path:
    """The folder for `DAGSTER_HOME`: the settings of one machine, with PostgreSQL as storage."""
    here, folder = Path(__file__).parent, home.root / "fleet"
    parts = [(parent / "dagster.yaml").read_bytes() for parent in (here.parent, here)]
    write_file(folder / "dagster.yaml", b"\n".join(parts))
    # Opening it makes Dagster's tables, which runs that start together would race to do.
    with DagsterInstance.from_config(str(folder)) as instance:
        killed_runs.mark_failed(instance)
    return folder


def rerun_options(arguments: Sequence[str]) -> dict[str, Any]:
    """A command line as the rerun's configuration. A mistake ends the command before a worker meets it."""
    parser = ArgumentParser("kernelhouse fleet run", add_help=False)
    for name, field in assets.PoolRerunConfig.model_fields.items():
        parser.add_argument(f"--{name}", type=int if field.annotation == int | None else str)
    options = {name: value for name, value in vars(parser.parse_args(arguments)).items() if value is not None}
    bench.parser(parser.prog).parse_args([f"--{name}={value}" for name, value in options.items()])
    return options


def rerun(dagster_home: Path, pool: str, options: Mapping[str, Any]) -> list[str]:
    """Run the job `rerun_cg` for one pool. Returns what failed."""
    log.info("%s: waiting for a worker to time the CG solvers.", pool)
    config = {"ops": {assets.rerun_on_pool.op.name: {"config": dict(options)}}}
    return _execute(dagster_home, definitions.rerun_job.name, config, {PARTITION_TAG: pool})


def collect(dagster_home: Path) -> list[str]:
    return _execute(dagster_home, definitions.collect_job.name, {}, {})


def _execute(dagster_home: Path, job: str, config: dict[str, Any], tags: dict[str, str]) -> list[str]:
    with DagsterInstance.from_config(str(dagster_home)) as instance:
        reconstructable = build_reconstructable_job(definitions.__name__, definitions.job.__name__, (job,))
        with execute_job(reconstructable, instance, config | QUIET, tags) as result:
            return failures(result)
