"""Commands that look after the warehouse and hand it on: export, report, rebuild, verify and doctor."""

from pathlib import Path
from typing import Annotated

import typer

from ...warehouse.database import Database
from ...warehouse.errors import InputError
from ...warehouse.home import Home
from . import output
from .output import Format, FormatOption, examples, say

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
    from ...warehouse.export import export

    with Database(Home()) as db:
        chosen = output.listed(sources) or None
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


@app.command(epilog=examples("verify", "verify paper-data"))
def verify(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="A Parquet snapshot. Default: everything in the home."),
    ] = None,
) -> None:
    """Check every checksum and digest, and name each damaged file."""
    from ...warehouse import export, integrity
    from ...warehouse.archive import Archive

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


def _need_archive(home: Home) -> None:
    if not home.archive.exists():
        raise InputError(
            f"There is no archive in {home.root}. Run `kernelhouse run`, or point KERNELHOUSE_HOME at yours."
        )


@app.command(epilog=examples("doctor"))
def doctor(how: FormatOption = Format.TABLE) -> None:
    """Say what is configured, what is missing and how to fix it.

    It makes no network request.
    """
    from ..doctor import examine

    rows = [diagnosis._asdict() for diagnosis in examine(Home())]
    if how == Format.JSON:
        output.as_json(rows)
    else:
        output.table(rows)
    if any(row["state"] == "broken" for row in rows):
        raise typer.Exit(1)
