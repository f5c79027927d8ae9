"""`kernelhouse cite`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ....warehouse.export import citation, export_files
from ...ingest.upgrade import open_home
from .. import output
from ..options import FORMAT, RUN_HELP, examples

app = typer.Typer()


@app.command(epilog=examples("cite submission/35829 --format bibtex"))
def cite(
    name: Annotated[str, typer.Argument(metavar="RUN", help=f"{RUN_HELP} Or the folder of an export.")],
    how: Annotated[Literal["text", "bibtex", "json"], FORMAT] = "text",
) -> None:
    """Cite a run or a Parquet snapshot, as text or BibTeX.

    For a run it gives the source, retrieval date, digest, snapshot, rank and licence.
    """
    if export_files.is_export(folder := Path(name)):
        cited = citation.of_export(folder)
    else:
        with open_home() as db:
            cited = citation.of_run(db, name)
    if how == "json":
        output.as_json(cited.facts)
    else:
        output.write(cited.bibtex if how == "bibtex" else cited.text)
