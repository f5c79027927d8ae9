"""Running a workload from its command line, for `bench`, `rerun` and `fleet run`."""

from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

import typer

from ...warehouse.errors import InputError
from .. import api
from . import output

if TYPE_CHECKING:
    from ..ingest.reruns import Rerun

# The flags are the harness's, which runs without Typer on a bare GPU machine.
PARSES_ITS_OWN_FLAGS: dict[str, Any] = {
    "add_help_option": False,
    "context_settings": {"allow_extra_args": True, "ignore_unknown_options": True},
}


def parser_of(command: str | None) -> ArgumentParser | None:
    """The flags of a command that parses its own, for the command reference."""
    workload = {"bench": "cg", "kernelbench": "kernelbench", "pyc": "pyc"}.get(command or "")
    return _parser(workload) if workload else None


def _parser(workload: str) -> ArgumentParser:
    """The flags of a workload's command."""
    prog = "kernelhouse bench" if workload == "cg" else f"kernelhouse rerun {workload}"
    flags: ArgumentParser = import_module(f"kernelhouse.kernels.{workload}.cli").parser(prog)
    flags.add_argument("--format", choices=("table", "json"), default="table", help="how to print it")
    return flags


@contextmanager
def errors_naming_flags() -> Iterator[None]:
    """Respell an error about a workload's option as one about its flag."""
    from ...kernels.api import OptionError

    try:
        yield
    except InputError as error:
        if isinstance(cause := error.__cause__, OptionError):
            raise InputError(f"{cause.flag}: {cause.problem}") from None
        raise


def rerun_and_print(workload: str, words: Sequence[str], where: str) -> None:
    """Run a workload's command line. `where` names the views that will hold its results."""
    from ...kernels.api import Interrupted

    arguments = _parser(workload).parse_args(words)
    try:
        with errors_naming_flags():
            outcome = api.rerun(arguments.options, out=arguments.out)
    except Interrupted:
        output.note("Interrupted. Run the same command to do what is left.")
        raise
    if arguments.format == "json":
        output.as_json(_as_json(outcome))
    else:
        for line in [*outcome.summary.splitlines(), *filter(None, [outcome.verdicts])]:
            output.say(line)
    if outcome.snapshot:
        kept = f", and wrote {outcome.out}" if outcome.out else ""
        output.note(f"Archived it as snapshot {outcome.snapshot.id}{kept}. See {where}.")
    else:
        output.note("Unfinished. Run the same command to do what is left.")
    shown = outcome.summary if arguments.format == "table" else ""
    output.exit_on_failure([failure for failure in outcome.failures if failure not in shown])
    raise typer.Exit(1 if outcome.failures else 0)


def _as_json(outcome: "Rerun") -> dict[str, Any]:
    fields = ("workload", "campaign", "host", "complete", "failures", "verdicts", "out")
    return {name: getattr(outcome, name) for name in fields} | {
        "snapshot_id": outcome.snapshot and outcome.snapshot.id,
        "result_file": outcome.document,
    }
