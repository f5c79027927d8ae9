"""The library's tables in a Parquet snapshot: the converted files themselves, linked if possible."""

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..marts.library import folder as folders
from ..marts.library import views
from ..model.library import SOURCE
from ..storage.database import Database
from ..storage.durable import move_into_place, sha256_of
from .export_files import LIBRARY
from .export_rows import Selection


def write(db: Database, folder: Path, selection: Selection) -> dict[str, Any]:
    """Returns what the manifest says of them. The index has each file's checksum."""
    is_wanted = selection.names is None and SOURCE in (selection.sources or [SOURCE])
    if not (is_wanted and selection.sources != [] and (tables := views.existing_folder(db))):
        return {}
    folders.link_all(tables, folder / LIBRARY)
    rows = db.sql(
        "SELECT view_name, sum(row_count)::BIGINT FROM library_files GROUP BY 1 ORDER BY 1"
    ).table()[1]
    return {LIBRARY: {"index_sha256": sha256_of(tables / folders.INDEX), "rows": dict(rows)}}


def require_room(aside: Path, folder: Path) -> None:
    """Refuse to export over a folder of that name that is the user's own."""
    if (aside / LIBRARY).exists() and (folder / LIBRARY).exists() and not _is_ours(folder / LIBRARY):
        raise InputError(
            f"{folder / LIBRARY} exists and is not from a kernelhouse snapshot. Name another folder."
        )


def replace(aside: Path, folder: Path) -> None:
    """An earlier export's tables go into `aside`, which is then deleted."""
    if _is_ours(folder / LIBRARY):
        (folder / LIBRARY).rename(aside / "earlier")
    if (aside / LIBRARY).exists():
        move_into_place(aside / LIBRARY, folder / LIBRARY)


def _is_ours(tables: Path) -> bool:
    return (tables / folders.INDEX).is_file() and any(tables.glob("library_*/*.parquet"))
