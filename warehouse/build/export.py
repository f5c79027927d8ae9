"""Parquet snapshots: one file per view, and a manifest. The same data always gives the same bytes."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb

from .. import schema
from ..errors import InputError, KernelhouseError
from ..queries import lookup
from ..storage.database import SCHEMA_VERSION, Database, literal
from ..storage.durable import UNFINISHED, move_into_place, sha256_of
from ..storage.home import Home

FORMAT = "kernelhouse-snapshot"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
KEPT_EXPORTS = 3
_PARQUET = "FORMAT parquet, COMPRESSION zstd"

# How a view is limited to the chosen sources, where its `source` column does not do it.
_CHOSEN = "source IN (SELECT unnest($sources))"
_LIMITS = {
    "families": f"family IN (SELECT family FROM groups WHERE {_CHOSEN})",
    "manifests": f"""digest IN (
        WITH RECURSIVE named(digest) AS (
            SELECT run_digest FROM core.results WHERE {_CHOSEN}
            UNION
            SELECT unnest(regexp_extract_all(m.spec, 'sha256:[0-9a-f]{{64}}'))
            FROM named JOIN core.manifests m USING (digest))
        FROM named)""",
}


def export(db: Database, folder: Path, sources: Sequence[str] | None = None) -> dict[str, Any]:
    """Write a snapshot into `folder`, over an earlier one but over nothing else. Returns its manifest."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to export into.")
    names = [*(f"{view}.parquet" for view in schema.views()), MANIFEST]
    if (taken := [name for name in names if (folder / name).exists()]) and not _is_ours(folder):
        raise InputError(
            f"{folder / taken[0]} exists and is not from a kernelhouse snapshot. Name another folder."
        )
    known = db.sql("SELECT DISTINCT source FROM groups ORDER BY source").column()
    if unknown := [source for source in sources or () if source not in known]:
        raise lookup.candidates(f"No run has the source {unknown[0]!r}. Choose from:", known)
    if sources is not None and not sources:
        raise InputError("No source is left to export. The view `sources` says which are restricted.")
    aside = folder / UNFINISHED
    shutil.rmtree(aside, ignore_errors=True)
    aside.mkdir(parents=True)
    try:
        manifest = _write(db, aside, None if sources is None else sorted(set(sources)))
        # The manifest first: it marks the folder as ours, and exposes an export that a kill cut short.
        for name in reversed(names):
            move_into_place(aside / name, folder / name)
    except duckdb.IOException as error:
        raise KernelhouseError(f"{folder} could not be written: {error}") from None
    finally:
        shutil.rmtree(aside, ignore_errors=True)
    return manifest


def export_to_home(home: Home) -> tuple[Path, dict[str, Any]]:
    """Export into `exports/`, point `exports/latest` at it, and prune older ones. Needs the writer's lock."""
    aside = Path(tempfile.mkdtemp(dir=home.scratch))
    with Database(home) as db:
        manifest = export(db, aside)
        [number] = db.sql("SELECT coalesce(core.newest(), 0)").column()
    folder = home.exports / f"{number:06d}-{manifest['checksum'][:12]}"
    home.exports.mkdir(exist_ok=True)
    if folder.exists() and any(damage(folder)):
        folder.rename(home.scratch / folder.name)
    if not folder.exists():
        aside.chmod(0o755)
        move_into_place(aside, folder)
    link = aside.with_suffix(".link")
    link.symlink_to(folder.name)
    link.replace(home.exports / "latest")
    for old in sorted(set(home.exports.glob("[0-9]*-*")) - {folder}, reverse=True)[KEPT_EXPORTS - 1 :]:
        old.rename(home.scratch / old.name)
    return folder, manifest


def damage(folder: Path) -> Iterator[str]:
    """One line for each file of a snapshot that is missing or altered."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(content := path.read_bytes())
        intact = content == _serialized(_sealed({k: v for k, v in manifest.items() if k != "checksum"}))
    except FileNotFoundError:
        yield f"{path} is missing. Export the snapshot again."
        return
    except (ValueError, AttributeError):
        intact = False
    if not intact:
        yield f"{path} does not match its checksum. Export the snapshot again."
        return
    for table in manifest["tables"].values():
        file = folder / Path(table["file"]).name
        if not file.is_file():
            yield f"{file} is missing. Export the snapshot again."
        elif sha256_of(file) != table["sha256"]:
            yield f"{file} does not match its checksum. Export the snapshot again."


def _write(db: Database, folder: Path, sources: list[str] | None) -> dict[str, Any]:
    def chosen(view: str, select: str = "*") -> str:
        limit = "true" if sources is None else _LIMITS.get(view, _CHOSEN)
        if sources is not None and not set(schema.sources_needed(view)) <= set(sources):
            limit = f"{limit} AND false"
        return f'SELECT {select} FROM "{view}" WHERE {limit}'

    parameters = {} if sources is None else {"sources": sources}
    tables = {}
    for view, about in schema.views().items():
        columns = schema.columns(db.connection, view)
        # As plain text, which every Parquet reader takes.
        select = ", ".join(
            f'"{c}"::VARCHAR AS "{c}"' if kind == "JSON" else f'"{c}"' for c, kind in columns.items()
        )
        file = folder / f"{view}.parquet"
        copy = f"COPY ({chosen(view, select)} ORDER BY ALL) TO {literal(file)} ({_PARQUET})"
        [rows] = db.sql(copy, **parameters).column()
        tables[view] = {
            "file": file.name,
            "rows": rows,
            "sha256": sha256_of(file),
            "description": about,
            "columns": {column: schema.describe(view, column) for column in columns},
        }
    in_use = f"{chosen('sources')} AND source IN (SELECT source FROM core.groups) ORDER BY source"
    manifest = _sealed(
        {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "schema_version": SCHEMA_VERSION,
            "limited_to": sources,
            "licences": db.sql(in_use, **parameters).rows(),
            "tables": tables,
        }
    )
    (folder / MANIFEST).write_bytes(_serialized(manifest))
    return manifest


def _is_ours(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and FORMAT.encode() in (folder / MANIFEST).read_bytes()


def _sealed(manifest: dict[str, Any]) -> dict[str, Any]:
    return manifest | {"checksum": hashlib.sha256(_serialized(manifest)).hexdigest()}


def _serialized(manifest: dict[str, Any]) -> bytes:
    return json.dumps(manifest, indent=2).encode() + b"\n"
