"""Searching every source for problems."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..storage.database import Database, Query
from . import lookup

_SQL = Path(__file__).with_name("sql")


def find(
    db: Database,
    text: str,
    axes: Mapping[str, int] | None = None,
    gpu: str | None = None,
    source: str | None = None,
) -> Query:
    matching = lookup.matching_groups(db, text, whole_names=False, gpu=gpu, source=source, axes=axes)
    return replace(matching, sql=f"WITH matching AS ({matching.sql})\n{db.file(_SQL / 'leaders.sql').sql}")
