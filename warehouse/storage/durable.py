"""Writes that are whole or absent after a crash, and checksums of files."""

import hashlib
import os
import threading
from functools import cache
from pathlib import Path

UNFINISHED = ".unfinished"
_CODE = {".py", ".sql", ".toml", ".html", ".js", ".css"}


def write_file(path: Path, content: bytes) -> None:
    """Write beside `path`, then rename into place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{os.getpid()}-{threading.get_ident()}{UNFINISHED}")
    try:
        aside.write_bytes(content)
        move_into_place(aside, path)
    finally:
        aside.unlink(missing_ok=True)


def move_into_place(finished: Path, path: Path) -> None:
    """Rename a file or a flat folder, with its contents on disk before its name is."""
    for file in finished.iterdir() if finished.is_dir() else ():
        _sync(file)
    _sync(finished)
    finished.replace(path)
    _sync(path.parent)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(folder: str | Path) -> str:
    """A digest of a folder's source files, to tell which code made a derived file."""
    files = sorted(path for path in Path(folder).rglob("*") if path.suffix in _CODE)
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
