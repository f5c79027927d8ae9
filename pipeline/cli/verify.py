"""`kernelhouse verify`"""

from pathlib import Path
from typing import Annotated

import typer

from ...warehouse.errors import InputError
from ...warehouse.storage.database import Database
from ...warehouse.storage.home import Home
from . import output
from .options import (
    examples,
)
from .output import say
from .rebuild import _need_archive

app = typer.Typer()


@app.command(epilog=examples("verify", "verify paper-data"))
def verify(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="A Parquet snapshot. Default: everything in the home."),
    ] = None,
) -> None:
    """Check every checksum and digest, and name each damaged file."""
    from ...warehouse.build import export, integrity
    from ...warehouse.storage.archive import Archive

    home = Home(folder)
    if folder and not home.archive.exists():
        if not any(folder.glob("*.parquet")) and not (folder / export.MANIFEST).exists():
            raise InputError(
                f"{folder} is not a Parquet snapshot. Name a folder that `kernelhouse export` wrote."
            )
        faults = list(export.damage(folder))
    else:
        _need_archive(home)
        faults = list(Archive(home.archive).damage())
        faults += [
            fault for snapshot in sorted(home.exports.glob("[0-9]*")) for fault in export.damage(snapshot)
        ]
        if home.database.exists():
            with Database(home) as db:
                wrong = integrity.wrong_digests(db)
            faults += [
                f"{home.database}: {row['digest']}: {row['fault']}. Run `kernelhouse rebuild`."
                for row in wrong
            ]
    for fault in faults:
        output.error(fault)
    if faults:
        raise typer.Exit(1)
    say(f"{home.root} is intact.")
