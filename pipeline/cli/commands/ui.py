"""`kernelhouse ui`"""

from typing import Annotated

import typer

from ....warehouse.storage.home import Home
from ..options import examples

app = typer.Typer()


@app.command(epilog=examples("ui", "ui --port 3001", need="a browser"))
def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000) -> None:
    """Open the Dagster UI, which shows command-line runs too."""
    from ...orchestration import instance

    instance.serve(Home(), port)
