"""`kernelhouse rerun`"""

from argparse import ArgumentParser
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...warehouse.errors import InputError
from .. import api
from . import output

if TYPE_CHECKING:
    from ..reruns import Rerun

# The flags are the harness's, which runs without Typer on a bare GPU machine.
PARSES_ITS_OWN_FLAGS: dict[str, Any] = {
    "add_help_option": False,
    "context_settings": {"allow_extra_args": True, "ignore_unknown_options": True},
}


def rerun_and_print(parser: ArgumentParser, words: Sequence[str], where: str) -> None:
    """Run a workload's command line. `where` names the views that will hold its results."""
    from ...kernels.api import Interrupted, OptionError

    parser.add_argument("--format", choices=("table", "json"), default="table", help="how to print it")
    arguments = parser.parse_args(words)
    try:
        outcome = api.rerun(arguments.options, out=arguments.out)
    except InputError as error:
        if isinstance(cause := error.__cause__, OptionError):
            raise InputError(f"{cause.flag}: {cause.problem}") from None
        raise
    except Interrupted:
        output.note("Interrupted. Run the same command to do what is left.")
        raise
    if arguments.format == "json":
        output.as_json(_as_json(outcome))
    else:
        for line in outcome.summary.splitlines():
            output.say(line)
    if outcome.snapshot:
        kept = f", and wrote {outcome.out}" if outcome.out else ""
        output.note(f"Archived it as snapshot {outcome.snapshot.id}{kept}. See {where}.")
    else:
        output.note("Unfinished. Run the same command to do what is left.")
    output.exit_on_failure(outcome.failures)


def _as_json(outcome: "Rerun") -> dict[str, Any]:
    fields = ("workload", "campaign", "host", "complete", "failures", "out")
    return {name: getattr(outcome, name) for name in fields} | {
        "snapshot_id": outcome.snapshot and outcome.snapshot.id,
        "result_file": outcome.document,
    }
