"""`kernelhouse cite`"""

from enum import StrEnum
from typing import Annotated

import typer

from ...warehouse.opening import open_database
from ...warehouse.queries import citing
from . import output
from .options import (
    RunArgument,
    examples,
)

app = typer.Typer()


class CitationFormat(StrEnum):
    TEXT = "text"
    BIBTEX = "bibtex"
    JSON = "json"


@app.command(epilog=examples("cite submission/35829 --format bibtex"))
def cite(
    name: RunArgument,
    how: Annotated[CitationFormat, typer.Option("--format", help="How to print it.")] = CitationFormat.TEXT,
) -> None:
    """Cite a run, as text or BibTeX.

    It gives the source, retrieval date, digest, snapshot, rank and licence.
    """
    with open_database() as db:
        cited = citing.citation(db, name)
    if how == CitationFormat.JSON:
        output.as_json(cited)
    else:
        print(citing.bibtex(cited) if how == CitationFormat.BIBTEX else citing.text(cited))
