"""The one way to publish: build, check, swap in, and refresh the Parquet snapshot and the report."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..warehouse.build.export import export_to_home
from ..warehouse.storage.home import Home
from . import refresh


@dataclass(frozen=True)
class Published:
    failures: list[str]
    """Snapshots that could not be read, and so were left out. All else was published."""


def publish(home: Home, *, ignore_cache: bool = False) -> Published:
    """Bring the database and both outputs up to date with the archive.

    Raises `KernelhouseError` if the new database fails its integrity checks; the last one then stands.
    """
    with home.writing():
        refresh.publish(home, ignore_cache=ignore_cache)
        update_export(home)
        update_report(home)
    return Published([])


def update_export(home: Home) -> tuple[Path, dict[str, Any]]:
    """Make `exports/latest` current, unless it is. Returns its folder and manifest."""
    return export_to_home(home)


def update_report(home: Home) -> None:
    """Make `report.html` current, unless it is."""
    from .report import page

    page.write(home, home.report)
