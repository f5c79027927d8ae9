"""The one way to publish: build, check, swap in, and refresh the Parquet snapshot and the report."""

import hashlib
import json
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ... import warehouse
from ...sources import registry
from ...warehouse.build.publishing import is_current, publish_database
from ...warehouse.errors import KernelhouseError
from ...warehouse.export import export_files, parquet
from ...warehouse.export.export_files import MANIFEST
from ...warehouse.storage.archive import Archive
from ...warehouse.storage.database import Database, Stamp
from ...warehouse.storage.durable import sha256_of, write_file
from ...warehouse.storage.home import Home
from . import fetch

log = logging.getLogger(__name__)

_CODE = {".py", ".sql", ".toml", ".html", ".js", ".css"}


@dataclass(frozen=True)
class Published:
    failures: list[str]
    """Snapshots that could not be read, and so were left out. All else was published."""


def publish(home: Home, *, ignore_cache: bool = False) -> Published:
    """Bring the database and both outputs up to date with the archive.

    Raises `KernelhouseError` if the new database fails its integrity checks; the last one then stands.
    """
    with home.writing():
        published = update_database(home, ignore_cache=ignore_cache)
        update_outputs(home)
    return published


def update_outputs(home: Home) -> None:
    with ThreadPoolExecutor(1) as beside:
        exported = beside.submit(update_export, home)
        update_report(home)
        exported.result()


def update_database(home: Home, *, ignore_cache: bool = False) -> Published:
    """Make the database current, unless it is. Needs the writer's lock."""
    archive, staging = Archive(home.archive), fetch.staging(home)
    archive.recover()
    known = _failures(home)
    if ignore_cache:
        staging.prune()
    snapshots, stamp = archive.snapshots(), current_stamp(home)
    staged = staging.stage(snapshots)
    staging.prune(keep=staged)
    if ignore_cache or not is_current(home, stamp):
        publish_database(home, snapshots, staged, registry.PUBLISHERS, stamp)
    failures = []
    for snapshot_id, failure in _failures(home).items():
        if snapshot_id in known and not ignore_cache:
            log.warning("%s", failure)
        else:
            failures.append(failure)
    return Published(failures)


def update_export(home: Home) -> tuple[Path, dict[str, Any]]:
    """Make `exports/latest` current, unless it is. Returns its folder and manifest."""
    latest = home.exports / "latest"
    _update(
        home,
        "export",
        latest / MANIFEST,
        lambda: parquet.export_to_home(home),
        lambda: export_files.damage(latest),
    )
    return home.exports / latest.readlink(), json.loads((latest / MANIFEST).read_bytes())


def update_report(home: Home) -> None:
    """Make `report.html` current, unless it is."""

    def write() -> None:
        from ..report import page

        page.write(home, home.report)

    _update(home, "report", home.report, write)


def outputs_behind(home: Home, db: Database) -> list[Path]:
    """The outputs that were made from another state of the archive than the database was."""
    outputs = {
        home.cache / "export.made-from": home.exports / "latest",
        home.cache / "report.made-from": home.report,
    }
    return [
        path
        for record, path in outputs.items()
        if record.is_file() and path.exists() and not record.read_text().startswith(db.stamp.archive)
    ]


def current_stamp(home: Home) -> Stamp:
    """What a database built now would say that it was built from."""
    return Stamp(
        Archive(home.archive).digest(), registry.parser_version() + _code_digest(warehouse.__path__[0])
    )


def left_out(db: Database) -> dict[str, str]:
    """A message for each snapshot that is in force but could not be read, by its id."""
    rows = db.sql("FROM core.snapshots WHERE in_force AND failure IS NOT NULL").rows()
    remedy = "{source}: {failure} It is left out: try `kernelhouse rebuild`, or `withdraw {snapshot_id}`."
    return {row["snapshot_id"]: remedy.format_map(row) for row in rows}


def _failures(home: Home) -> dict[str, str]:
    try:
        with Database(home) as db:
            return left_out(db)
    except KernelhouseError:
        return {}


def _update(
    home: Home, name: str, path: Path, write: Callable[[], object], damage: Callable[[], Any] = tuple
) -> None:
    if not _is_up_to_date(home, name, path) or any(damage()):
        write()
        write_file(home.cache / f"{name}.made-from", _made_from(home, path).encode())


def _is_up_to_date(home: Home, name: str, path: Path) -> bool:
    record = home.cache / f"{name}.made-from"
    return path.is_file() and record.is_file() and record.read_text() == _made_from(home, path)


def _made_from(home: Home, output: Path) -> str:
    with Database(home) as db:
        return " ".join(
            [*db.stamp, _code_digest(Path(__file__).parent.with_name("report")), sha256_of(output)]
        )


@cache
def _code_digest(folder: str | Path) -> str:
    files = sorted(path for path in Path(folder).rglob("*") if path.suffix in _CODE)
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]
