"""`kernelhouse withdraw`"""

from typing import Annotated

import typer

from ... import api
from .. import output
from ..options import EXAMPLE_FILES, FormatOption, examples
from ..output import say

app = typer.Typer()


@app.command(epilog=examples("import docs/examples/my-run --level 1", "withdraw my-run", need=EXAMPLE_FILES))
def withdraw(
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="IMPORT...",
            help="An import's name or path, an evaluated run's name, or any snapshot's id.",
        ),
    ],
    how: FormatOption = "table",
) -> None:
    """Undo a mistaken import. The archive keeps its bytes, and a withdrawal can itself be withdrawn.

    The home's earlier exports that hold it are deleted.
    """
    outcome = api.withdraw(*targets)
    if how == "json":
        output.as_json(outcome.as_dict())
    else:
        for snapshot in outcome.withdrawn:
            say(f"Withdrew {snapshot.id}: {snapshot.entries[0].url if snapshot.entries else snapshot.mode}")
        for snapshot in outcome.already_withdrawn:
            say(f"{snapshot.id} was already withdrawn.")
        if outcome.id:
            say(f"To undo this, withdraw {outcome.id}.")
    output.exit_on_failure(outcome.failures)
