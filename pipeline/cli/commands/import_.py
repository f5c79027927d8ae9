"""`kernelhouse import`"""

import shlex
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....warehouse.queries import wording
from ... import api
from .. import output
from ..help import WithFormats
from ..options import EXAMPLE_FILES, FormatOption, examples
from ..output import say

if TYPE_CHECKING:
    from ...ingest.imports import Import, Imported

app = typer.Typer()
_ROWS_SHOWN = 5
_PATHS_SHOWN = 10
_NOTES_SHOWN = 12
_HINTS_SHOWN = 3

AsOption = Annotated[
    str | None, typer.Option("--as", metavar="FORMAT", help="The format. Default: detected from the content.")
]
UnitOption = Annotated[
    str | None, typer.Option(help="The unit of timings whose file names none, such as us or GB/s.")
]
TimeColumnOption = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The column of a table that holds the time.")
]
NameColumnOption = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="The column that names the benchmark. Default: name, or else the file's name."
    ),
]
AxisColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--axis-column",
        metavar="COLUMN",
        help="A column that is an axis; repeat it for each. Default: those that measure nothing.",
    ),
]
GpuOption = Annotated[str | None, typer.Option(help="The GPU, if the file names none.")]


@app.command(
    "import",
    cls=WithFormats,
    epilog=examples(
        "import docs/examples/my-run --level 1",
        "import docs/examples/trace.jsonl --name attempt-1",
        "import docs/examples/timings/first.csv --name main --commit 3f9c2e1 --gpu H100",
        need=EXAMPLE_FILES,
    ),
)
def import_(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Files, or folders to search.", readable=False)
    ],
    format_id: AsOption = None,
    name: Annotated[
        str | None, typer.Option(help="What to call the results. Default: the folder's name.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(help="The machine that measured them. Default, except for timings: the folder's name."),
    ] = None,
    level: Annotated[
        int | None, typer.Option(min=1, max=999, help="The KernelBench level that an evaluation covers.")
    ] = None,
    revision: Annotated[
        str | None,
        typer.Option(help="The KernelBench commit that was used. It gives the problems their shapes."),
    ] = None,
    precision: Annotated[str | None, typer.Option(help="The precision that was used, such as fp32.")] = None,
    commit: Annotated[str | None, typer.Option(help="The commit of your code that timings measured.")] = None,
    gpu: GpuOption = None,
    unit: UnitOption = None,
    time_column: TimeColumnOption = None,
    name_column: NameColumnOption = None,
    axis_columns: AxisColumnOption = None,
    how: FormatOption = "table",
) -> None:
    """Import result files, whatever their format, and publish.

    Importing a file twice adds nothing.
    """
    outcome = api.import_files(
        *paths,
        format=format_id,
        name=name,
        host=host,
        level=level,
        revision=revision,
        precision=precision,
        commit=commit,
        gpu=gpu,
        unit=unit,
        time_column=time_column,
        name_column=name_column,
        axis_columns=axis_columns,
    )
    if how == "json":
        output.as_json(outcome.as_dict())
    else:
        for file in outcome.files:
            _print_imported(file)
        _print_passed_over(outcome.passed_over)
        for note in outcome.notes[:_NOTES_SHOWN]:
            say(note)
        if len(outcome.notes) > _NOTES_SHOWN:
            say(f"… and {len(outcome.notes) - _NOTES_SHOWN} more, which --format json lists.")
        output.next_steps(_next_steps(outcome))
    output.exit_on_failure(outcome.failures)


def _print_imported(file: "Imported") -> None:
    staged = file.staged
    options = ", ".join(
        f"{name.replace('_', ' ')} {' '.join(value) if isinstance(value, list) else value}"
        for name, value in file.options.items()
    )
    rejected = f", {file.rejected:,} rejected" if file.rejected else ""
    say(f"{file.path}: {file.format.title}", bold=True)
    say(f"  {wording.count(file.runs, 'run')}{rejected}" + (f"; {options}" if options else ""))
    for note in file.notes:
        say(f"  {note}")
    # Candidates that could not run are not a fault of the file. The view `notices` lists them.
    for notice in [notice for notice in staged.notices if notice["kind"] != "ineligible"][:_ROWS_SHOWN]:
        output.note(f"  {notice['kind']}: {notice['detail']}", "yellow")
    for reject in staged.rejects[:_ROWS_SHOWN]:
        place = reject["locator"].removeprefix(staged.snapshot.entries[0].url).strip()
        output.note(f"  rejected {file.path.name} {place}: {reject['reason']}", "yellow")
    if file.rejected > _ROWS_SHOWN:
        output.note("  The view `rejects` has the rest.", "yellow")


def _print_passed_over(passed_over: Mapping[Path, str]) -> None:
    by_reason = defaultdict(list)
    for path, reason in passed_over.items():
        by_reason[reason].append(str(path))
    for reason, paths in by_reason.items():
        say(f"Passed over ({reason}): {wording.first_few(paths, _PATHS_SHOWN)}")


def _next_steps(outcome: "Import") -> dict[str, str]:
    suggested = dict.fromkeys(
        file.format.next_step.format(name=shlex.quote(file.name or ""), options=file.flags)
        for file in outcome.files
        if file.format.next_step
    )
    steps = dict.fromkeys(list(suggested)[:_HINTS_SHOWN], "") | {"changes": "what it brought"}
    added = [file for file in outcome.files if not file.already_imported]
    if len(added) > _HINTS_SHOWN or any(file.replaces for file in added):
        steps[f"withdraw {outcome.id}"] = "undo it"
    elif added:
        steps[f"withdraw {' '.join(file.id for file in added)}"] = "undo it"
    return steps
