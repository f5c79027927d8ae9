"""A folder of converted tables, in a home or in a Parquet snapshot. Once it has its index it never changes.

It has a subfolder of Parquet files for each view. The index lists them, and is the view `library_files`.
"""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import KernelhouseError
from ...storage.database import Row
from ...storage.durable import sha256_of

FORMAT_VERSION = 1
INDEX = "index.json"


def read_index(folder: Path) -> dict[str, Any]:
    """Its `files` and `models`. It has neither if it is missing or damaged."""
    try:
        index: dict[str, Any] = json.loads((folder / INDEX).read_bytes())
        if index["format_version"] > FORMAT_VERSION:
            raise KernelhouseError(f"{folder} has format {index['format_version']}. Upgrade kernelhouse.")
    except (OSError, ValueError, LookupError, TypeError):
        return {"files": [], "models": []}
    return index


def is_intact(folder: Path, file: Row, *, read: bool) -> bool:
    """Without `read`, only the size is checked, since a publish must not cost what was ever fetched."""
    try:
        if read:
            return bool(sha256_of(folder / file["file"]) == file["sha256"])
        return bool(os.stat(f"{folder}/{file['file']}").st_size == file["size_bytes"])  # noqa: PTH116
    except OSError:
        return False


def damaged_files(folder: Path, *, read: bool = True) -> Iterator[Path]:
    if "format_version" not in (index := read_index(folder)):
        yield folder / INDEX
    for file in index["files"]:
        if file["file"] and not is_intact(folder, file, read=read):
            yield folder / file["file"]


def link(file: str | Path, to: str | Path) -> None:
    """A second name, which takes no space. Across file systems, a copy."""
    try:
        os.link(file, to)
    except OSError:
        shutil.copyfile(file, to)


def link_all(folder: Path, to: Path) -> None:
    to.mkdir()
    for entry in os.scandir(folder):
        if entry.is_dir():
            link_all(Path(entry), to / entry.name)
        else:
            link(entry.path, f"{to}/{entry.name}")
