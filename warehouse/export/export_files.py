"""The files of a Parquet snapshot: its manifest, and whether they are intact."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..marts.library import folder as folders
from ..storage.durable import sha256_of

FORMAT = "kernelhouse-snapshot"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
LIBRARY = "library"


def is_export(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and FORMAT.encode() in (folder / MANIFEST).read_bytes()


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
    return manifest


def write_manifest(folder: Path, fields: dict[str, Any]) -> dict[str, Any]:
    """Write the manifest with its own checksum, which covers those of the files that it lists."""
    manifest = _with_checksum({"format": FORMAT, "format_version": FORMAT_VERSION, **fields})
    (folder / MANIFEST).write_bytes(_serialized(manifest))
    return manifest


def damage(folder: Path, *, read_library: bool = True) -> Iterator[str]:
    """One line for each file that is missing or altered. The library's files may be checked by size alone."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(content := path.read_bytes())
        intact = content == _serialized(
            _with_checksum({k: v for k, v in manifest.items() if k != "checksum"})
        )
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
    if LIBRARY in manifest:
        index = folder / LIBRARY / folders.INDEX
        is_listed = index.is_file() and sha256_of(index) == manifest[LIBRARY]["index_sha256"]
        for file in folders.damaged_files(index.parent, read=read_library) if is_listed else [index]:
            yield f"{file} is missing or damaged. Export the snapshot again."


def _with_checksum(manifest: dict[str, Any]) -> dict[str, Any]:
    return manifest | {"checksum": hashlib.sha256(_serialized(manifest)).hexdigest()}


def _serialized(manifest: dict[str, Any]) -> bytes:
    return json.dumps(manifest, indent=2).encode() + b"\n"
