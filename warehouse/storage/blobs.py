"""The archive's bytes, each stored once under its SHA-256."""

import hashlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..errors import KernelhouseError
from ..model.snapshots import ArchivedFile
from .durable import UNFINISHED, write_file

_COMPRESSED = ".zst"


class DamagedArchiveError(KernelhouseError):
    """A file of the archive is missing, or is not what was stored."""


class Blobs:
    """New blobs are Zstandard files. Those of archive format 1 are uncompressed, and have no suffix."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def store(self, content: bytes) -> str:
        import zstandard  # Read commands need not pay for this import.

        sha256 = hashlib.sha256(content).hexdigest()
        path = self.path(sha256)
        # Check the stored copy, so that fetching the same bytes again repairs a damaged one.
        if not self._is_intact(sha256):
            write_file(path, zstandard.compress(content) if path.suffix else content)
        return sha256

    def read(self, file: ArchivedFile, snapshot_id: str) -> bytes:
        if file.text is not None:
            return file.text.encode()
        if (content := self._load(file.sha256)) is None:
            raise self._damaged(file, snapshot_id)
        return content

    def open(self, file: ArchivedFile, snapshot_id: str) -> BinaryIO:
        if file.text is not None:
            return io.BytesIO(file.text.encode())
        if not self._is_intact(file.sha256):
            raise self._damaged(file, snapshot_id)
        return self._open(file.sha256)

    def still_has(self, file: ArchivedFile, since: float) -> bool:
        """Whether a file that was intact at that time still is. Only one that changed since is read."""
        try:
            changed = file.text is None and os.path.getmtime(self._file_name(file.sha256)) > since  # noqa: PTH204
        except OSError:
            return False
        return not changed or self._is_intact(file.sha256)

    def path(self, sha256: str) -> Path:
        return Path(self._file_name(sha256))

    def damage(self, needed: set[str]) -> Iterator[str]:
        """One line for each blob that is needed and missing, or that does not match its name."""
        for sha256 in sorted(needed | {path.stem for path in self.folder.glob("*/[!.]*")}):
            if not (path := self.path(sha256)).is_file():
                yield f"{path} is missing. Restore it from a backup."
            elif not self._is_intact(sha256):
                yield f"{path} does not match its checksum. Restore it from a backup."

    def remove_unfinished(self) -> None:
        for leftover in self.folder.glob(f"*/.*{UNFINISHED}"):
            leftover.unlink()

    def _file_name(self, sha256: str) -> str:
        """The path as a string: a rebuild calls this for every reply, and pathlib is slow."""
        plain = f"{self.folder}/{sha256[:2]}/{sha256}"
        return plain if os.access(plain, os.F_OK) else plain + _COMPRESSED

    def _damaged(self, file: ArchivedFile, snapshot_id: str) -> DamagedArchiveError:
        return DamagedArchiveError(
            f"{self.path(file.sha256)} is missing or damaged. It holds {file.url}. Restore it from a "
            f"backup, or leave its snapshot out with `kernelhouse withdraw {snapshot_id}`."
        )

    def _open(self, sha256: str) -> io.BufferedReader:
        import zstandard

        file = (path := self.path(sha256)).open("rb")
        return io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file)) if path.suffix else file

    def _is_intact(self, sha256: str) -> bool:
        import zstandard

        try:
            with self._open(sha256) as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest() == sha256
        except (FileNotFoundError, IsADirectoryError, zstandard.ZstdError):
            return False

    def _load(self, sha256: str) -> bytes | None:
        import zstandard

        try:
            with io.FileIO(name := self._file_name(sha256)) as file:
                content = zstandard.decompress(file.read()) if name.endswith(_COMPRESSED) else file.read()
        except (FileNotFoundError, IsADirectoryError, zstandard.ZstdError):
            return None
        return content if hashlib.sha256(content).hexdigest() == sha256 else None
