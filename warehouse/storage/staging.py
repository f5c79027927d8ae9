"""Normalizing snapshots into Parquet, cached by their content and the parsers' version."""

import gc
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from ..model.sink import Sink
from ..model.snapshots import ArchivedFile, Snapshot
from .durable import move_into_place
from .home import Home

Normalize = Callable[[Snapshot, Sink], None]

# Below this much input a worker's start-up costs more than it saves.
_BYTES_PER_WORKER = 12_000_000
_MOST_WORKERS = 4


class Staging:
    """The cache of normalized snapshots. Use it inside `Home.writing()`."""

    def __init__(self, home: Home, normalize: Normalize, version: str) -> None:
        self._home, self._normalize, self._version = home, normalize, version

    def stage(self, snapshot: Snapshot) -> Path:
        """The folder of the snapshot's tables, made now unless it is cached."""
        folder = self._home.staging / f"{snapshot.content_id}-{self._version}"
        if folder.is_dir() and not _is_readable(folder):
            self._discard(folder)
        if not folder.is_dir():
            aside = Path(tempfile.mkdtemp(dir=self._home.scratch))
            first, *others = _shards(snapshot)
            with ThreadPoolExecutor(_MOST_WORKERS) as pool:
                jobs = [
                    pool.submit(_write_in_subprocess, self._normalize, s, aside, n)
                    for n, s in enumerate(others, 1)
                ]
                _write(self._normalize, first, aside, 0)
                for job in jobs:
                    job.result()
            folder.parent.mkdir(exist_ok=True)
            move_into_place(aside, folder)
        return folder

    def prune(self, keep: Collection[Path] = ()) -> None:
        for folder in self._home.staging.glob("*"):
            if folder not in keep:
                self._discard(folder)

    def _discard(self, folder: Path) -> None:
        # Renamed first, so that a kill cannot leave half a folder to pass for a whole one.
        shutil.rmtree(folder.rename(Path(tempfile.mkdtemp(dir=self._home.scratch)) / folder.name))


def files(folder: Path, table: str) -> list[Path]:
    return sorted(folder.glob(f"{table}-*.parquet"))


def count(folder: Path, table: str) -> int:
    return sum(pq.read_metadata(file).num_rows for file in files(folder, table))


def head(folder: Path, table: str, rows: int) -> list[dict[str, Any]]:
    batches = (next(pq.ParquetFile(file).iter_batches(rows)) for file in files(folder, table))
    return [row for batch in batches for row in batch.to_pylist()][:rows]


def _is_readable(folder: Path) -> bool:
    try:
        return all(pq.read_metadata(file).num_rows for file in folder.glob("*.parquet"))
    except (OSError, ValueError):
        return False


def _write(normalize: Normalize, snapshot: Snapshot, folder: Path, shard: int) -> None:
    sink = Sink(folder, shard)
    # Rows make no cycles, and the collector would walk every waiting batch again and again.
    gc.disable()
    try:
        normalize(snapshot, sink)
        sink.close()
    finally:
        gc.enable()


def _write_in_subprocess(*arguments: Any) -> None:
    """`_write` in another process. One of multiprocessing's would run the caller's script again, and
    would wait for ever if we were killed."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__], input=pickle.dumps(arguments), capture_output=True
    )
    if done.returncode:
        # Again here, so that whatever went wrong is raised as itself.
        _write(*arguments)


def _shards(snapshot: Snapshot) -> list[Snapshot]:
    """Deal whole parts, in order, into shards of about equal size."""
    total = sum(entry.size for entry in snapshot.entries)
    wanted = min(total // _BYTES_PER_WORKER, os.cpu_count() or 1, _MOST_WORKERS)
    if wanted < 2:
        return [snapshot]
    shards: dict[int, list[ArchivedFile]] = defaultdict(list)
    done = 0
    for entries in snapshot.parts().values():
        shards[done * wanted // total] += entries
        done += sum(entry.size for entry in entries)
    return [replace(snapshot, entries=entries) for entries in shards.values()]


if __name__ == "__main__":
    _write(*pickle.load(sys.stdin.buffer))
