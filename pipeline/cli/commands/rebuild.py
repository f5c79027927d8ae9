"""`kernelhouse rebuild`"""

import typer

from ....warehouse.storage.home import Home
from ... import api
from ..options import examples
from ..output import say

app = typer.Typer()


@app.command(epilog=examples("rebuild"))
def rebuild() -> None:
    """Rebuild from the archive, offline, ignoring every cache."""
    runs = api.rebuild()
    say(f"Rebuilt {Home().database} with {runs:,} runs.")
