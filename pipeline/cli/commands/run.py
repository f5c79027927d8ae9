"""`kernelhouse run`"""

import shlex
from typing import Annotated, Any

import typer

from ....warehouse.queries import boards, overview
from ....warehouse.storage.database import Database
from ....warehouse.storage.home import Home
from ... import api
from .. import output
from ..help import WithSettings
from ..options import examples, listed
from ..output import say
from .leaderboard import print_boards

app = typer.Typer()


class _ListsSources(WithSettings):
    """Also lists the sources that --only takes. Importing the registry is slow, so it waits for --help."""

    def format_help(self, *arguments: Any) -> None:
        from ....sources.cg import LOCAL
        from ....sources.registry import SOURCES

        only: Any = next(option for option in self.params if option.name == "only")
        fetched = ", ".join(name for name, source in SOURCES.items() if source.fetch)
        only.help = f"Only these of {fetched} and {LOCAL.name}."
        super().format_help(*arguments)


@app.command(
    cls=_ListsSources,
    epilog=examples("run --sample")
    + examples("run", "run --only sol-execbench,kernelbench", need="the network"),
)
def run(
    only: Annotated[list[str] | None, typer.Option(metavar="NAME,...", help="Only these sources.")] = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="Load the bundled sample, and use no network.")
    ] = False,
) -> None:
    """Fetch every source, rerun the CG solvers and publish.

    This is the whole Dagster job, so it also writes a Parquet snapshot and the report.
    """
    home, failures = Home(), api.refresh(only=listed(only), sample=sample)
    if home.database.exists():
        _print_summary(home, sample)
    output.exit_on_failure(failures)


def _print_summary(home: Home, sample: bool) -> None:
    with Database(home) as db:
        say()
        output.table(overview.runs_by_source(db))
        if timings := overview.library_timings(db):
            say(f"Library timings: {timings:,}")
        say()
        if not (group := overview.fullest_group(db)):
            return
        board = boards.of_groups(db, [group])
        if sample:
            print_boards(board)
    digests = [output.short(row["run_digest"]) for row in (board.rows[0], board.rows[:2][-1])]
    output.next_steps(
        {
            **(
                {"run": "fetch the live leaderboards, which replace the sample"}
                if sample
                else {"changes": "what this run brought"}
            ),
            "ui": "open the Dagster UI",
            "find rmsnorm": "search every source",
            **({"layer Llama-3.1-8B --gpu H100 --batch 64": "what each operation takes"} if timings else {}),
            f"leaderboard {shlex.quote(group['name'])}": "one problem's boards",
            f"compare {' '.join(digests)}": "is the difference real?",
            "report report.html": "one page to browse it all",
        }
    )
