"""Commands for reruns on pools of workers: fleet worker, fleet run and fleet ui."""

import itertools
import logging
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...warehouse.errors import InputError
from ...warehouse.storage.home import Home
from . import output
from .options import (
    examples,
    listed,
)

if TYPE_CHECKING:
    from ..fleet.settings import FleetSettings

app = typer.Typer(
    name="fleet",
    help="Rerun the CG solvers on pools of workers. It needs Redis, PostgreSQL and the extra `fleet`.",
    epilog=examples("fleet worker h100", "fleet run --preset quick", "fleet ui"),
    no_args_is_help=True,
)


@app.command(epilog=examples("fleet worker h100"))
def worker(pool: Annotated[str, typer.Argument(metavar="POOL", help="Its kind, such as h100.")]) -> None:
    """Serve one pool on this machine, one benchmark at a time."""
    from ..fleet.settings import PREFIX, pool_name

    try:
        # A worker knows no pool but its own, so adding one restarts nothing.
        os.environ[f"{PREFIX}POOLS"] = pool_name(pool)
    except ValueError as error:
        raise InputError(f"{error}.") from None
    settings = _settings()
    _require_services(settings)
    from ..fleet.worker import serve

    raise typer.Exit(serve(settings, pool))


@app.command(
    epilog=examples("fleet run --preset quick", "fleet run --pool h100,b200 --device cuda --preset targets"),
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def run(
    context: typer.Context,
    pools: Annotated[
        list[str] | None,
        typer.Option("--pool", metavar="NAME,...", help="Only these pools. Default: every one."),
    ] = None,
) -> None:
    """Time the CG solvers on each pool, and publish the results.

    Other options are those of `kernelhouse bench` that the UI offers, such as --preset, --device and --case.
    """
    import multiprocessing

    settings = _settings()
    chosen = list(dict.fromkeys(listed(pools))) or settings.pools
    if unknown := [pool for pool in chosen if pool not in settings.pools]:
        raise InputError(
            f"There is no pool {unknown[0]!r}. KERNELHOUSE_FLEET_POOLS names: {', '.join(settings.pools)}."
        )
    from ..fleet import coordinator
    from ..fleet.mailbox import Mailbox

    options = coordinator.rerun_options(context.args)
    _require_services(settings)
    dagster_home = coordinator.prepare(Home())
    # A Dagster run in a process of its own for each pool, so that none waits for another.
    spawn = multiprocessing.get_context("spawn")
    runs = [spawn.Process(target=_rerun, args=(dagster_home, pool, options)) for pool in chosen]
    for process in runs:
        process.start()
    for process in runs:
        process.join()
    failures = coordinator.collect(dagster_home) if Mailbox(settings).waiting() else []
    for failure in failures:
        output.error(failure)
    if failures or any(process.exitcode for process in runs):
        raise typer.Exit(1)


def _rerun(dagster_home: Path, pool: str, options: dict[str, Any]) -> None:
    from ..fleet import coordinator

    logger = logging.getLogger("kernelhouse")
    logger.addHandler(output.ProgressHandler())
    logger.setLevel(logging.INFO)
    # The pools' runs take turns at the writer's lock step by step. Saying so once is enough.
    waits = itertools.count()
    logging.getLogger(Home.__module__).addFilter(lambda _: next(waits) == 0)
    failures = coordinator.rerun(dagster_home, pool, options)
    for failure in failures:
        output.error(f"{pool}: {failure}")
    output.say(f"{pool}: {'failed' if failures else 'published'}")
    sys.exit(bool(failures))


@app.command(epilog=examples("fleet ui", "fleet ui --port 3001"))
def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000) -> None:
    """Open the fleet's Dagster UI, where each pool is a partition."""
    _require_services(_settings())
    from .. import instance
    from ..fleet import coordinator, definitions

    home = Home()
    instance.serve(home, port, definitions.__name__, coordinator.prepare(home))


def _settings() -> "FleetSettings":
    if not all(map(find_spec, ("dagster_celery", "dagster_postgres", "redis"))):
        raise InputError("The extra `fleet` is not installed. In a clone, run: pip install '.[fleet]'")
    from ..fleet.settings import load_settings

    return load_settings()


def _require_services(settings: "FleetSettings") -> None:
    from ..fleet.broker import Broker
    from ..fleet.mailbox import Mailbox

    Broker(settings).require()
    Mailbox(settings).require()
