"""Writing Parquet snapshots: one file per view, and a manifest. The same data always gives the same bytes."""

import getpass
import re
import shutil
import socket
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock

from .. import schema
from ..build.memory import restoring_limit, with_least_memory
from ..errors import InputError, KernelhouseError
from ..model import library
from ..storage.database import SCHEMA_VERSION, Database, literal, read_parquet
from ..storage.durable import UNFINISHED, move_into_place, sha256_of
from ..storage.home import Home
from . import export_rows, library_tables, privacy
from .export_files import MANIFEST, damage, is_export, write_manifest

KEPT_EXPORTS = 3
# Small row groups bound the memory that the widest views take.
_PARQUET = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE 32768"


def export(
    db: Database,
    folder: Path,
    sources: Sequence[str] | None = None,
    unrestricted: bool = False,
    names: Sequence[str] | None = None,
    with_source: bool = False,
) -> dict[str, Any]:
    """Write a snapshot into `folder`, and return its manifest. It overwrites only an earlier snapshot."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to export into.")
    selection = replace(export_rows.select(db, sources, unrestricted, names), with_source=with_source)
    files = [*(f"{view}.parquet" for view in schema.views() if view not in library.VIEWS), MANIFEST]
    aside = folder / UNFINISHED
    # Two exports to one folder take turns.
    with FileLock(lock := folder / ".lock"), ExitStack() as afterwards:
        afterwards.callback(lock.unlink)
        if (taken := [name for name in files if (folder / name).exists()]) and not is_export(folder):
            raise InputError(
                f"{folder / taken[0]} exists and is not from a kernelhouse snapshot. Name another folder."
            )
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir()
        try:
            with db.lock:
                manifest = _write(db, aside, selection)
            library_tables.require_room(aside, folder)
            # The manifest first: it marks the folder as ours, and exposes an export that a kill cut short.
            for name in reversed(files):
                move_into_place(aside / name, folder / name)
            library_tables.replace(aside, folder)
        except duckdb.IOException as error:
            raise KernelhouseError(f"{folder} could not be written: {error}") from None
        finally:
            shutil.rmtree(aside, ignore_errors=True)
    return manifest


def export_to_home(home: Home, db: Database) -> None:
    """Export into `exports/`, and point `exports/latest` at it. Needs the writer's lock.

    The oldest exports are deleted, and so is any that holds credentials or something withdrawn since.
    """
    aside = Path(tempfile.mkdtemp(dir=home.scratch))
    manifest = _write(db, aside, export_rows.Selection())
    [number] = db.sql("SELECT coalesce(core.newest(), 0)").column()
    leaky = {old for old in home.exports.glob("[0-9]*-*") if privacy.is_leaky(db, old)}
    folder = home.exports / f"{number:06d}-{manifest['checksum'][:12]}"
    home.exports.mkdir(exist_ok=True)
    if folder.exists() and any(damage(folder)):
        folder.rename(tempfile.mkdtemp(dir=home.scratch))
    if not folder.exists():
        aside.chmod(0o755)
        move_into_place(aside, folder)
    link = aside.with_suffix(".link")
    link.symlink_to(folder.name)
    link.replace(home.exports / "latest")
    earlier = set(home.exports.glob("[0-9]*-*")) - {folder}
    for old in earlier - set(sorted(earlier - leaky, reverse=True)[: KEPT_EXPORTS - 1]):
        old.rename(tempfile.mkdtemp(dir=home.scratch))


def personal_labels(db: Database, folder: Path) -> list[str]:
    """An export's labels that name this user or machine. Removing them would change the digests."""
    words = [socket.gethostname().partition(".")[0]]
    with suppress(OSError, KeyError):
        words.append(getpass.getuser())
    pattern = rf"(?i)(^|[^\pL\pN])({'|'.join(map(re.escape, words))})($|[^\pL\pN])"
    runs, groups = (read_parquet([folder / f"{view}.parquet"]) for view in ("runs", "groups"))
    return db.sql(
        f"""SELECT DISTINCT label FROM (
                SELECT unnest([r.details ->> 'name', g.facets ->> 'host']) AS label
                FROM {runs} r JOIN {groups} g USING (group_key)
                WHERE r.users_own OR r.evidence = 'controlled')
            WHERE regexp_matches(label, $pattern) ORDER BY label""",
        pattern=pattern,
    ).column()


def _write(db: Database, folder: Path, selection: export_rows.Selection) -> dict[str, Any]:
    tables: dict[str, Any] = {}

    def write_remaining(memory_limit: str) -> None:
        db.connection.execute(f"SET memory_limit = '{memory_limit}'")
        for view, columns in schema.columns_by_view(db.connection).items():
            if view not in tables and view not in library.VIEWS:
                tables[view] = _write_view(db, view, columns, folder / f"{view}.parquet", selection)

    with restoring_limit(db.connection):
        with_least_memory(write_remaining, db.sql("SELECT count(*) FROM core.manifests").column()[0])
    sources, runs = (read_parquet([folder / f"{view}.parquet"]) for view in ("sources", "runs"))
    linked = library_tables.write(db, folder, selection)
    in_use = f"""FROM {sources} WHERE source IN (SELECT source FROM {runs} WHERE NOT users_own)
                 OR (source = '{library.SOURCE}' AND {bool(linked)}) ORDER BY source"""
    limits = {"limited_to": selection.sources} | ({"names": selection.names} if selection.names else {})
    return write_manifest(
        folder,
        {"schema_version": SCHEMA_VERSION, **limits, "licences": db.sql(in_use).rows(), "tables": tables}
        | linked,
    )


def _write_view(
    db: Database, view: str, columns: dict[str, str], file: Path, selection: export_rows.Selection
) -> dict[str, Any]:
    """Returns the view's entry in the manifest."""
    rows = f"FROM ({selection.query(view, columns)}) ORDER BY {schema.sort_order(view)}"
    [count] = db.sql(f"COPY ({rows}) TO {literal(file)} ({_PARQUET})").column()
    return {
        "file": file.name,
        "rows": count,
        "sha256": sha256_of(file),
        "description": schema.views()[view],
        "columns": {column: schema.describe(view, column) for column in columns},
    }
