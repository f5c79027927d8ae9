"""Writes that are whole or absent after a crash."""

import hashlib
import os
import threading
from pathlib import Path

UNFINISHED = ".unfinished"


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


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
