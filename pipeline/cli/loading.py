"""Commands that bring results in: run, ui, import, withdraw and bench."""

import os
import shlex
import shutil
import sys
import uuid
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...warehouse import questions
from ...warehouse.database import Database
from ...warehouse.home import Home
from . import output, ranking
from .output import examples, say

if TYPE_CHECKING:
    from ..importing import Imported

app = typer.Typer()

_SHOWN = 5
_NEXT_AFTER_IMPORT = {
    "KernelBench evaluation": "score {name}",
    "SOL-ExecBench trace": 'sql "FROM sol_trace_cases"',
    "CG result": 'sql "SELECT host, case_name, peer, speedup FROM cg_speedups"',
}


@app.command(epilog=examples("run --sample", "run", "run --only sol-execbench,kernelbench"))
def run(
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,...",
            help="Only these of sol-execbench, kernelbench, pyc, kernelindex, cg-baseline and cg-local.",
        ),
    ] = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="Load the bundled sample, and use no network.")
    ] = False,
) -> None:
    """Fetch every source, rerun the CG solvers and publish.

    This is the whole Dagster job, so it also writes a Parquet snapshot and the report.
    """
    from ...sources.settings import load_settings
    from .. import launch

    load_settings()  # A bad setting is refused once, before any step meets it.
    home = Home()
    failures = launch.run(home, output.listed(only), sample)
    if home.database.exists():
        _print_summary(home, sample)
    _exit_with(failures)


def _print_summary(home: Home, sample: bool) -> None:
    with Database(home) as db:
        say()
        output.table(db.named("queries/summary").rows())
        say()
        fullest = db.named("queries/fullest_group").rows()
        if not fullest:
            return
        [group] = fullest
        rows = questions.leaderboard(db, fullest).rows()
        if sample:
            ranking.print_boards(db, rows, group["benchmark"])
    digests = [output.short(row["run_digest"]) for row in (rows[0], rows[min(1, len(rows) - 1)])]
    _print_next(
        {
            **(
                {"run": "fetch the live leaderboards; the sample gives way"}
                if sample
                else {"changes": "what this run brought"}
            ),
            "ui": "open the Dagster UI",
            "find rmsnorm": "search every source",
            f"leaderboard {shlex.quote(group['name'])}": "one problem's boards",
            f"compare {' '.join(digests)}": "is the difference real?",
            "report report.html": "one page to browse it all",
        }
    )


def _print_next(commands: dict[str, str]) -> None:
    # Outside an activated environment, the bare name would not be found.
    by_path = Path(sys.argv[0]).name == "kernelhouse" and not shutil.which("kernelhouse")
    program = (
        shlex.quote(min(sys.argv[0], os.path.relpath(sys.argv[0]), key=len)) if by_path else "kernelhouse"
    )
    width = max(map(len, commands))
    say("Next:", bold=True)
    for command, purpose in commands.items():
        say(f"  {program} {command:<{width}}  {purpose and f'# {purpose}'}".rstrip())


def _exit_with(failures: list[str]) -> None:
    for failure in failures:
        output.error(failure)
    if failures:
        raise typer.Exit(1)


@app.command(epilog=examples("ui", "ui --port 3001"))
def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000) -> None:
    """Open the Dagster UI, which shows command-line runs too."""
    from .. import instance

    instance.serve(Home(), port)


@app.command(
    "import",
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
    from ...sources.settings import load_settings
    from ...sources.source import ImportOptions
    from .. import importing, refresh

    home, options = Home(), ImportOptions(name, host, level, revision, precision)
    with home.writing():
        outcome = importing.import_paths(home, paths, options, load_settings(), uuid.uuid4().hex)
        refresh.publish(home)
    with Database(home) as db:
        for file in outcome.files:
            _print_imported(file)
        if passed_over := [str(path) for path in outcome.passed_over]:
            more = f" and {len(passed_over) - 2 * _SHOWN} more" if len(passed_over) > 2 * _SHOWN else ""
            say(f"Passed over, being of no known format: {', '.join(passed_over[: 2 * _SHOWN])}{more}")
        names = [file.staged.snapshot.options.get("name", "") for file in outcome.files]
        for verdict in db.named("queries/import_verdicts", names=names).column():
            say(verdict)
    commands = {
        command.format(name=shlex.quote(name)): ""
        for file, name in zip(outcome.files, names, strict=True)
        for kind, command in _NEXT_AFTER_IMPORT.items()
        if file.staged.snapshot.options["format"].startswith(kind)
    }
    ids = " ".join(dict.fromkeys(file.staged.snapshot.id for file in outcome.files))
    _print_next(commands | {"changes": "what it brought", f"withdraw {ids}": "undo it"})
    _exit_with(outcome.failures)


def _print_imported(file: "Imported") -> None:
    staged, snapshot = file.staged, file.staged.snapshot
    declared = [
        f"{key} {snapshot.options[key]}"
        for key in ("name", "host", "level", "revision", "precision")
        if key in snapshot.options
    ]
    rejected = f", {staged.reject_count:,} rejected" if staged.reject_count else ""
    say(f"{file.path}: {snapshot.options['format']}", bold=True)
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


@app.command(epilog=examples("withdraw my-run", "withdraw runs/my-run/eval_results.json"))
def withdraw(
    targets: Annotated[
        list[str], typer.Argument(metavar="IMPORT...", help="An import's name or path, or any snapshot's id.")
    ],
) -> None:
    """Undo a mistaken import. The archive keeps its bytes, and a withdrawal can itself be withdrawn."""
    from .. import importing, refresh

    home = Home()
    with home.writing():
        withdrawn, withdrawal = importing.withdraw(home, targets, uuid.uuid4().hex)
        refresh.publish(home)
    for snapshot in withdrawn:
        say(f"Withdrew {snapshot.id}: {snapshot.entries[0].url if snapshot.entries else snapshot.mode}")
    say(f"To undo this, withdraw {withdrawal.id}.")


@app.command(
    add_help_option=False, context_settings={"allow_extra_args": True, "ignore_unknown_options": True}
)
def bench(context: typer.Context) -> None:
    """Time CG solvers against each other, and publish the results."""
    from ...kernels import cli
    from .. import refresh, reruns

    home, arguments = Home(), cli.parser("kernelhouse bench").parse_args(context.args)
    with home.writing():
        if ours := arguments.out is None:
            arguments.out = reruns.working_file(home.reruns, context.args)
        finished_before = ours and reruns.is_complete(arguments.out)
        status, path = (0, arguments.out) if finished_before else cli.run(arguments, announce=not ours)
        if path and reruns.is_complete(path):
            snapshot = reruns.archive_result(home, path.read_bytes(), uuid.uuid4().hex)
            if ours:
                path.unlink()
            refresh.publish(home)
            output.note(f"Published it as snapshot {snapshot.id}; see the views cg_runs and cg_speedups.")
    raise typer.Exit(status)
