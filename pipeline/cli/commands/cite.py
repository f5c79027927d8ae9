"""`kernelhouse cite`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ....warehouse.export import citation, export_files
from ....warehouse.queries import citing
from ...ingest.upgrade import open_home
from .. import output
from ..options import RUN_HELP, examples

app = typer.Typer()


class CitationFormat(StrEnum):
    TEXT = "text"
    BIBTEX = "bibtex"
    JSON = "json"


@app.command(epilog=examples("cite submission/35829 --format bibtex"))
def cite(
    name: Annotated[str, typer.Argument(metavar="RUN", help=f"{RUN_HELP} Or the folder of an export.")],
    how: Annotated[CitationFormat, typer.Option("--format", help="How to print it.")] = CitationFormat.TEXT,
) -> None:
    """Cite a run or a Parquet snapshot, as text or BibTeX.

    For a run it gives the source, retrieval date, digest, snapshot, rank and licence.
    """
    if export_files.is_export(folder := Path(name)):
        cited, bibtex, text = citation.citation(folder), citation.bibtex, citation.text
    else:
        with open_home() as db:
            cited, bibtex, text = citing.citation(db, name), citing.bibtex, citing.text
    if how == CitationFormat.JSON:
        output.as_json(cited)
    else:
        print(bibtex(cited) if how == CitationFormat.BIBTEX else text(cited))
