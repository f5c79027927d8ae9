"""`kernelhouse import`"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...warehouse.queries.imports import import_notes
from ...warehouse.storage.database import Database
from ...warehouse.storage.home import Home
from . import output
from .help import WithFormats
from .options import examples
from .output import say

if TYPE_CHECKING:
    from ..importing import Imported
from .. import api

app = typer.Typer()
_SHOWN = 5


@app.command(
    "import",
    cls=WithFormats,
    epilog=examples(
        "import runs/my-run --level 1 --precision fp32",
        "import trace.jsonl --name my-kernel",
        "import h100.json",
    ),
)
def import_(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Files, or folders to search.", readable=False)
    ],
    format_id: Annotated[
        str | None,
        typer.Option("--as", metavar="FORMAT", help="The files' format. Default: told by content."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="What to call the results. Default: the folder's name.")
    ] = None,
    host: Annotated[
        str | None, typer.Option(help="The machine that measured them. Default: the folder's name.")
    ] = None,
    level: Annotated[
        int | None, typer.Option(min=1, max=999, help="The KernelBench level that an evaluation covers.")
    ] = None,
    revision: Annotated[
        str | None,
        typer.Option(help="The KernelBench commit that was used. It gives the problems their shapes."),
    ] = None,
    precision: Annotated[str | None, typer.Option(help="The precision that was used, such as fp32.")] = None,
) -> None:
    """Import result files, whatever their format, and publish.

    It reads KernelBench baselines and evaluations, SOL-ExecBench traces, PyC files, CG result files, and
    KernelIndex manifests and catalogs. Importing a file twice adds nothing.
    """
    outcome = api.import_files(
        *paths, format=format_id, name=name, host=host, level=level, revision=revision, precision=precision
    )
    with Database(Home()) as db:
        for file in outcome.files:
            _print_imported(file)
        if passed_over := [str(path) for path in outcome.passed_over]:
            more = f" and {len(passed_over) - 2 * _SHOWN} more" if len(passed_over) > 2 * _SHOWN else ""
            say(f"Passed over, being of no known format: {', '.join(passed_over[: 2 * _SHOWN])}{more}")
        names = [file.staged.snapshot.options.get("name", "") for file in outcome.files]
        for verdict in import_notes(db, names):
            say(verdict)
    commands = {
        command.format(name=shlex.quote(name)): ""
        for file, name in zip(outcome.files, names, strict=True)
        if (command := file.format.next_step)
    }
    ids = " ".join(dict.fromkeys(file.staged.snapshot.id for file in outcome.files))
    output.next_steps(commands | {"changes": "what it brought", f"withdraw {ids}": "undo it"})
    output.exit_on_failure(outcome.failures)


def _print_imported(file: "Imported") -> None:
    staged, snapshot = file.staged, file.staged.snapshot
    declared = [
        f"{key} {snapshot.options[key]}"
        for key in ("name", "host", "level", "revision", "precision")
        if key in snapshot.options
    ]
    rejected = f", {staged.reject_count:,} rejected" if staged.reject_count else ""
    say(f"{file.path}: {file.format.title}", bold=True)
    say(f"  {staged.records:,} runs{rejected}" + (f"; {', '.join(declared)}" if declared else ""))
    for note in file.notes:
        say(f"  {note}")
    # The view `notices` lists the candidates that could not run, which is no fault of the file.
    for notice in [notice for notice in staged.notices if notice["kind"] != "ineligible"][:_SHOWN]:
        output.note(f"  {notice['kind']}: {notice['detail']}", "yellow")
    for reject in staged.rejects[:_SHOWN]:
        place = reject["locator"].removeprefix(snapshot.entries[0].url).strip()
        output.note(f"  rejected {file.path.name} {place}: {reject['reason']}", "yellow")
    if staged.reject_count > _SHOWN:
        output.note("  The view `rejects` has the rest.", "yellow")
