"""`kernelhouse withdraw`"""

from typing import TYPE_CHECKING, Annotated

import typer

from .options import examples
from .output import say

if TYPE_CHECKING:
    pass
from .. import api

app = typer.Typer()


@app.command(epilog=examples("withdraw my-run", "withdraw runs/my-run/eval_results.json"))
def withdraw(
    targets: Annotated[
        list[str], typer.Argument(metavar="IMPORT...", help="An import's name or path, or any snapshot's id.")
    ],
) -> None:
    """Undo a mistaken import. The archive keeps its bytes, and a withdrawal can itself be withdrawn."""
    withdrawn, withdrawal = api.withdraw(*targets)
    for snapshot in withdrawn:
        say(f"Withdrew {snapshot.id}: {snapshot.entries[0].url if snapshot.entries else snapshot.mode}")
    say(f"To undo this, withdraw {withdrawal.id}.")
