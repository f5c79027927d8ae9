"""The one way to publish: build, check, swap in, and refresh the Parquet snapshot and the report."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from ... import sources, warehouse
from ...sources import registry
from ...warehouse.build.publishing import Build, last_build, publish_database
from ...warehouse.export import export_files, parquet
from ...warehouse.export.export_files import MANIFEST
from ...warehouse.storage.archive import Archive
from ...warehouse.storage.database import Database, Stamp
from ...warehouse.storage.durable import code_digest, sha256_of, write_file
from ...warehouse.storage.home import Home
from . import fetch, library

log = logging.getLogger(__name__)

_REPORT_CODE = Path(__file__).parent.with_name("report")


@dataclass(frozen=True)
class Published:
    failures: list[str]
    """Snapshots that could not be read, and so were left out. All else was published."""


def publish(home: Home, *, ignore_cache: bool = False) -> Published:
    """Bring the database and both outputs up to date with the archive.

    Raises `KernelhouseError` if the new database fails its integrity checks; the last one is then kept.
    """
    with home.writing():
        published = update_database(home, ignore_cache=ignore_cache)
        update_outputs(home, verify=ignore_cache)
    return published


def update_outputs(home: Home, *, verify: bool = False) -> None:
    with ThreadPoolExecutor(1) as beside:
        exported = beside.submit(update_export, home, verify=verify)
        update_report(home)
        exported.result()


def update_database(home: Home, *, ignore_cache: bool = False) -> Published:
    """Make the database current, unless it is. Needs the writer's lock."""
    archive, staging, last = Archive(home.archive), fetch.staging(home), last_build(home)
    archive.recover()
    if ignore_cache:
        staging.prune()
    snapshots, stamp = archive.snapshots(), current_stamp(home)
    staged = staging.stage(snapshots)
    staging.prune(keep=staged)
    tables = library.update(home, snapshots, verify=ignore_cache)
    built = publish_database(
        home, last, snapshots, staged, registry.PUBLISHERS, stamp, tables, from_scratch=ignore_cache
    )
    library.prune(home)
    failures = built.left_out()
    for known in sorted(() if ignore_cache else failures.keys() & last.ids("failure")):
        log.warning("%s", failures.pop(known))
    return Published(list(failures.values()))


def update_export(home: Home, *, verify: bool = False) -> tuple[Path, dict[str, Any]]:
    """Make `exports/latest` current, unless it is. Returns its folder and manifest."""
    latest = home.exports / "latest"
    with Database(home) as db, _recording(home, db, "export", latest / MANIFEST) as is_current:
        if not is_current or any(export_files.damage(latest, read_library=verify)):
            parquet.export_to_home(home, db)
    return home.exports / latest.readlink(), export_files.read_manifest(latest)


def update_report(home: Home) -> None:
    """Make `report.html` current, unless it is."""
    with Database(home) as db, _recording(home, db, "report", home.report) as is_current:
        if not is_current:
            from ..report import page

            page.write(home, db, home.report)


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
    """The stamp that a database built now would get."""
    code = code_digest(sources.__path__[0]) + code_digest(warehouse.__path__[0]) + duckdb.__version__
    archive = Archive(home.archive)
    # The library's views are written for one folder, so a database can be reused only with that one.
    return Stamp(archive.digest(), code + library.location_id(home, archive.snapshots()))


@contextmanager
def _recording(home: Home, db: Database, name: str, output: Path) -> Iterator[bool]:
    """Yield whether `output` is current, and afterwards record what it was made from."""
    # A rebuild can change the rows but not the stamp: it may mend damage, or read what was left out.
    [rows] = db.sql("SELECT bit_xor(hash(v))::VARCHAR FROM core.versions v").column()
    inputs = f"{' '.join(db.stamp)} {rows} {sorted(Build.of(db).left_out())} {code_digest(_REPORT_CODE)}"
    record = home.cache / f"{name}.made-from"
    yield output.is_file() and record.is_file() and record.read_text() == f"{inputs} {sha256_of(output)}"
    write_file(record, f"{inputs} {sha256_of(output)}".encode())
