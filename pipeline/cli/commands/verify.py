"""`kernelhouse verify`"""

from pathlib import Path
from typing import Annotated

import typer

from ....warehouse.storage.home import Home
from ... import api
from .. import output
from ..options import examples
from ..output import say

app = typer.Typer()


@app.command(epilog=examples("verify", "export snapshot", "verify snapshot"))
def verify(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="A Parquet snapshot. Default: everything in the home."),
    ] = None,
) -> None:
    """Check every checksum and digest, and name each damaged file."""
    output.exit_on_failure(api.verify(folder))
    say(f"{Home(folder).root} is intact.")
