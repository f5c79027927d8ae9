"""`kernelhouse bench` and `kernelhouse rerun`: a command for each workload in `kernels/registry.py`."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from ....kernels.registry import WORKLOADS, Workload
from ....warehouse.errors import InputError
from ... import api
from .. import output
from ..options import examples

if TYPE_CHECKING:
    from ...ingest.reruns import Rerun

# The harness parses the flags, since it runs without Typer on a bare GPU machine.
PASSES_FLAGS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}

app = typer.Typer()
rerun = typer.Typer(
    name="rerun",
    help="Check published numbers: rerun KernelBench or PyC here, and publish. It executes their code.",
    epilog=examples(
        "rerun kernelbench --level 1",
        "rerun kernelbench --problem 1/42 --mode compile",
        "rerun pyc",
        need="a GPU and the network",
    ),
    no_args_is_help=True,
)
app.add_typer(rerun)


def parser_of(command: str | None) -> ArgumentParser | None:
    """The parser of the workload whose command ends in this word, for the command reference."""
    return next((_parser(one) for one in WORKLOADS.values() if one.command.split()[-1] == command), None)


def _parser(workload: Workload) -> ArgumentParser:
    from ....kernels.harness.cli import Parser

    return Parser(f"kernelhouse {workload.command}", workload.options)


@contextmanager
def errors_naming_flags(workload: Workload) -> Iterator[None]:
    """Reword an error about an option so that it names the flag."""
    from ....kernels.harness.cli import naming_the_flag
    from ....kernels.harness.errors import OptionError

    try:
        yield
    except InputError as error:
        if isinstance(error.__cause__, OptionError):
            raise InputError(naming_the_flag(error.__cause__, workload.options)) from None
        raise


def _run(workload: Workload, words: list[str]) -> None:
    arguments = _parser(workload).parse_args(words)
    with errors_naming_flags(workload):
        outcome = api.rerun(arguments.options, out=arguments.out)
    if arguments.format == "json":
        output.as_json(_as_json(outcome) if outcome.rows is None else outcome.rows)
    else:
        for line in [*outcome.summary.splitlines(), *filter(None, [outcome.verdicts])]:
            output.say(line)
    if outcome.snapshot:
        kept = f", and wrote {outcome.out}" if outcome.out else ""
        output.note(f"Archived it as snapshot {outcome.snapshot.id}{kept}. See {workload.options.views}.")
    else:
        output.note("Unfinished. Run the same command to do what is left.")
    shown = outcome.summary if arguments.format == "table" else ""
    output.exit_on_failure([failure for failure in outcome.failures if failure not in shown])
    raise typer.Exit(1 if outcome.failures else outcome.exit_status)


def _as_json(outcome: "Rerun") -> dict[str, Any]:
    fields = ("workload", "campaign", "host", "complete", "failures", "verdicts", "out")
    return {name: getattr(outcome, name) for name in fields} | {
        "snapshot_id": outcome.snapshot and outcome.snapshot.id,
        "result_file": outcome.document,
    }


def _add_command(workload: Workload) -> None:
    group, name = rerun if workload.checks_published_runs else app, workload.command.split()[-1]
    about = f"{workload.summary}, and publish."

    @group.command(name, help=about, add_help_option=False, context_settings=PASSES_FLAGS_ON)
    def command(context: typer.Context) -> None:
        _run(workload, context.args)


for _workload in WORKLOADS.values():
    _add_command(_workload)
