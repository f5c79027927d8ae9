"""`kernelhouse export`"""

from pathlib import Path
from typing import Annotated

import typer

from ...warehouse.opening import open_database
from . import output
from .options import (
    examples,
    listed,
)
from .output import say

app = typer.Typer()


@app.command(
    epilog=examples(
        "export snapshot",
        "export paper-data --source kernelbench,cg-local",
        "export open-data --unrestricted",
    )
)
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")],
    sources: Annotated[
        list[str] | None,
        typer.Option("--source", "--only", metavar="NAME,...", help="Only these sources' rows."),
    ] = None,
    unrestricted: Annotated[
        bool, typer.Option("--unrestricted", help="Leave out sources whose terms limit reuse.")
    ] = False,
) -> None:
    """Write every view as Parquet, with a manifest."""
    from ...warehouse.build.export import export

    with open_database() as db:
        chosen = listed(sources) or None
        if unrestricted:
            restricted = db.sql("SELECT source FROM sources WHERE restricted").column()
            chosen = chosen or db.sql("SELECT DISTINCT source FROM groups").column()
            chosen = [source for source in chosen if source not in restricted]
        manifest = export(db, folder, chosen)
    tables = manifest["tables"]
    say(f"Exported {tables['runs']['rows']:,} runs and {len(tables) - 1} more tables to {folder}.")
    for source in manifest["licences"]:
        if source["restricted"]:
            output.note(
                f"It holds {source['source']}, whose terms limit reuse: {source['licence']}.", "yellow"
            )
