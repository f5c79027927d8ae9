"""`kernelhouse fleet worker`, `fleet run` and `fleet ui`"""

import os
from argparse import ArgumentParser
from typing import Annotated

import typer

from ....kernels.registry import WORKLOADS
from ....warehouse.errors import InputError
from ....warehouse.storage.home import Home
from ... import api
from .. import output
from ..options import examples, listed
from .workloads import PASSES_FLAGS_ON, errors_naming_flags

_SERVICES = "Redis and PostgreSQL"

app = typer.Typer(
    name="fleet",
    help="Rerun benchmarks on pools of workers. It needs Redis, PostgreSQL and the extra `fleet`.",
    epilog=examples("fleet worker h100", "fleet run --preset quick", "fleet ui", need=_SERVICES),
    no_args_is_help=True,
)


@app.command(epilog=examples("fleet worker h100", need=_SERVICES))
def worker(pool: Annotated[str, typer.Argument(metavar="POOL", help="Its kind, such as h100.")]) -> None:
    """Serve one pool on this machine, one benchmark at a time."""
    from ...orchestration.fleet import services
    from ...orchestration.fleet.settings import PREFIX, pool_name

    try:
        # A worker knows no pool but its own, so adding one restarts nothing.
        os.environ[f"{PREFIX}POOLS"] = pool_name(pool)
    except ValueError as error:
        raise InputError(f"{error}.") from None
    settings = services.checked_settings()
    services.require(settings)
    from ...orchestration.fleet.worker import serve

    raise typer.Exit(serve(settings, pool))


@app.command(
    epilog=examples(
        "fleet run --preset quick",
        "fleet run --pool h100,b200 --device cuda --preset targets",
        "fleet run kernelbench --level 1",
        "fleet run pyc --pool h100",
        need=_SERVICES,
    ),
    options_metavar=f"[{'|'.join(WORKLOADS)}] [OPTIONS]",
    context_settings=PASSES_FLAGS_ON,
)
def run(
    context: typer.Context,
    pools: Annotated[
        list[str] | None,
        typer.Option("--pool", metavar="NAME,...", help="Only these pools. Default: every one."),
    ] = None,
) -> None:
    """Time a workload on each pool, and publish the results. The default is cg.

    For all but cg, the workers execute the code that you name. Each workload also takes the
    options of its own command, except --out and --format. For example:

    \b
    --preset, --device, --case   for cg, as in `kernelhouse bench`
    --repo, --level, --problem   for kernelbench, as in `kernelhouse rerun`
    --repo, --kernel             for pyc
    PATH..., --problem           for evaluate, with paths on the worker
    """
    from ....kernels.harness.cli import add_flags
    from ...ingest.reruns import workload_named

    words = list(context.args)
    workload = workload_named(words.pop(0) if words and not words[0].startswith("-") else "cg")
    add_flags(
        parser := ArgumentParser(f"kernelhouse fleet run {workload.name}", add_help=False), workload.options
    )
    options = vars(parser.parse_intermixed_args(words))
    with errors_naming_flags(workload):
        outcome = api.fleet_rerun(workload.name, pools=listed(pools), **options)
    for pool, failures in outcome.pools.items():
        wrong = f". Not all are correct: see {workload.options.views}." * bool(outcome.statuses[pool])
        output.say(f"{pool}: {'failed' if failures else f'published{wrong}'}")
    output.exit_on_failure(outcome.failures)
    raise typer.Exit(outcome.exit_status)


@app.command(epilog=examples("fleet ui", "fleet ui --port 3001", need=_SERVICES))
def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000) -> None:
    """Open the fleet's Dagster UI, where each pool is a partition."""
    from ...orchestration.fleet import services

    services.require(services.checked_settings())
    from ...orchestration import instance
    from ...orchestration.fleet import coordinator, definitions

    home = Home()
    instance.serve(home, port, definitions.__name__, coordinator.prepare(home))
