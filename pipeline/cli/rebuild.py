"""`kernelhouse rebuild`"""

import typer

from ...warehouse.errors import InputError
from ...warehouse.storage.database import Database
from ...warehouse.storage.home import Home
from .options import examples
from .output import say

app = typer.Typer()


@app.command(epilog=examples("rebuild"))
def rebuild() -> None:
    """Rebuild from the archive, offline, ignoring every cache."""
    from .. import refresh

    home = Home()
    _need_archive(home)
    with home.writing():
        refresh.publish(home, ignore_cache=True)
    with Database(home) as db:
        say(
            f"Rebuilt {home.database} with {db.sql('SELECT count(*) FROM core.standing').column()[0]:,} runs."
        )


def _need_archive(home: Home) -> None:
    if not home.archive.exists():
        raise InputError(
            f"There is no archive in {home.root}. Run `kernelhouse run`, or point KERNELHOUSE_HOME at yours."
        )
