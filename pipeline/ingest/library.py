"""Converting each of the library's tables once, and linking it from then on. Needs the writer's lock."""

import hashlib
import json
import logging
import os
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...sources import aiconfigurator
from ...sources.aiconfigurator import conversion, descriptions, layout, tables
from ...warehouse.marts.library import folder as folders
from ...warehouse.model import library
from ...warehouse.model.snapshots import ArchivedFile, Snapshot
from ...warehouse.storage.archive import in_force
from ...warehouse.storage.database import Row, connect
from ...warehouse.storage.durable import move_into_place, write_file
from ...warehouse.storage.home import Home

log = logging.getLogger(__name__)

_PEAKS = Path(folders.__file__).parents[2] / "build" / "views" / "14_gpu_peaks.sql"
# A reader that opened the warehouse before a refresh still has its tables.
_KEPT_FOLDERS = 3
_UNREAD = dict.fromkeys(("hardware", "times_id", "file", "sha256", "size_bytes")) | {
    "row_count": 0,
    "flagged_rows": 0,
    "is_misfiled": False,
}


def update(home: Home, snapshots: Sequence[Snapshot], *, verify: bool = False) -> Path | None:
    """The folder of the tables in force, made now if need be. `verify` reads what was converted before."""
    if not (entries := _entries(snapshots)):
        return None
    folder = _folder(home, entries)
    if any(folders.damaged_files(folder, read=verify)):
        aside = Path(tempfile.mkdtemp(dir=home.scratch))
        _Conversion(home, aside, verify, _own(snapshots)[-1]).write(entries)
        aside.chmod(0o755)
        home.library.mkdir(exist_ok=True)
        if folder.exists():
            folder.rename(tempfile.mkdtemp(dir=home.scratch))
        move_into_place(aside, folder)
    os.utime(folder)
    return folder


def location_id(home: Home, snapshots: Sequence[Snapshot]) -> str:
    """Changes with the tables in force, with the code that converts them, and when the home moves."""
    return _digest(str(_folder(home, entries).resolve())) if (entries := _entries(snapshots)) else ""


def prune(home: Home) -> None:
    """Delete all but the folders that were last published."""
    for folder in _folders(home)[:-_KEPT_FOLDERS]:
        shutil.rmtree(folder)


def row_count(home: Home, snapshots: Sequence[Snapshot]) -> int:
    """How many rows the tables in force have, once they are converted."""
    folder = update(home, snapshots)
    return sum(file["row_count"] for file in folders.read_index(folder)["files"]) if folder else 0


def _own(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    return [snapshot for snapshot in in_force(snapshots) if snapshot.source == library.SOURCE]


def _entries(snapshots: Sequence[Snapshot]) -> list[ArchivedFile]:
    held = layout.held(_own(snapshots))
    return [held[name] for name in sorted(held) if name != "commit"]


def _folder(home: Home, entries: Sequence[ArchivedFile]) -> Path:
    return home.library / _digest(_code_version(), *(e.name + e.sha256 + e.url for e in entries))


def _folders(home: Home) -> list[Path]:
    """Oldest first."""
    return sorted(home.library.glob("[0-9a-f]" * 16), key=lambda path: path.stat().st_mtime_ns)


class _Conversion:
    def __init__(self, home: Home, folder: Path, verify: bool, snapshot: Snapshot) -> None:
        self._snapshot, self._folder, self._verify = snapshot, folder, verify
        self._done = {
            file["input_id"]: (earlier, file)
            for earlier in _folders(home)
            for file in folders.read_index(earlier)["files"]
            if file["file"]
        }

    def write(self, entries: Sequence[ArchivedFile]) -> None:
        wanted = {path: e for e in entries if (path := layout.path_of(e)).endswith(layout.TABLE)}
        if (new := sum(_input_id(entry) not in self._done for entry in wanted.values())) > 100:
            log.info("%s: converting %s tables.", library.SOURCE, f"{new:,}")
        _ = self._peaks  # Before the threads need them.
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        try:
            files = list(pool.map(self._file, wanted.values()))
        finally:
            pool.shutdown(cancel_futures=True)
        originals = descriptions.originals(files)
        partial = descriptions.partial_tables(entries, self._snapshot.read)
        versions = sorted({file["version"] for file in files}, key=lambda v: (descriptions.in_order(v), v))
        for file in files:
            path = file["path"]
            # Only now is it known which files are copies, and their rows must say so.
            if file["file"] and file["borrowed"] != (path in originals):
                (self._folder / file["file"]).unlink()
                file |= self._converted(wanted[path], borrowed=path in originals)
            file |= {"copy_of": originals.get(path), "partial": path in partial}
            file["commit_id"] = layout.commit_of(wanted[path])
            file["version_order"] = versions.index(file["version"])
        models = descriptions.models(entries, self._snapshot.read)
        index = {"format_version": folders.FORMAT_VERSION, "files": files, "models": models}
        (self._folder / folders.INDEX).write_text(json.dumps(index, sort_keys=True), encoding="utf-8")

    def _file(self, entry: ArchivedFile) -> Row:
        if done := self._done.get(_input_id(entry)):
            earlier, file = done
            if folders.is_intact(earlier, file, read=self._verify):
                (target := self._folder / file["file"]).parent.mkdir(exist_ok=True)
                folders.link(earlier / file["file"], target)
                return dict(file)
        return self._converted(entry)

    def _converted(self, entry: ArchivedFile, borrowed: bool = False) -> Row:
        place = layout.place_of(path := layout.path_of(entry))
        view = tables.view_of(place.table)
        file: Row = {"path": path, "framework": place.framework, "table_name": place.table, "view_name": view}
        file |= {"input_id": _input_id(entry), "borrowed": borrowed, "failure": None}
        try:
            rows, *facts = converted = conversion.convert(
                path, self._snapshot.read(entry), self._peaks, borrowed=borrowed
            )
        except ValueError as error:
            return file | _UNREAD | {"version": place.version, "failure": str(error)}
        columns = "rows" if view in library.VIEWS else _digest(str(rows.schema))[:6]
        name = f"{view}/{columns}-{'-'.join(place)}.parquet"
        (target := self._folder / name).parent.mkdir(exist_ok=True)
        pq.write_table(
            rows,
            sink := pa.BufferOutputStream(),
            compression="zstd",
            use_dictionary=[
                column for column in rows.column_names if column not in ("latency_ns", "power_w")
            ],
            write_statistics=["hardware", "framework", "version", "phase", "path"],
            write_batch_size=65536,
            store_schema=False,
        )
        write_file(target, content := sink.getvalue().to_pybytes())
        # Exports share the file, so nothing may write to it through one of them.
        target.chmod(0o444)
        return (
            file
            | dict(zip(converted._fields[1:], facts, strict=True))
            | {"row_count": rows.num_rows, "flagged_rows": rows.num_rows - rows["finding"].null_count}
            | {"file": name, "size_bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        )

    @cached_property
    def _peaks(self) -> list[library.Peak]:
        with connect() as connection:
            connection.execute(f"CREATE SCHEMA core; {_PEAKS.read_text(encoding='utf-8')}")
            rows = connection.execute(f"SELECT {', '.join(library.Peak._fields)} FROM core.peaks").fetchall()
        return [library.Peak(*row) for row in rows]


def _input_id(entry: ArchivedFile) -> str:
    return _digest(_code_version(), layout.path_of(entry), entry.sha256)


@cache
def _code_version() -> str:
    files = [*sorted(Path(aiconfigurator.__path__[0]).glob("*.py")), Path(library.__file__), Path(__file__)]
    return _digest(*(file.read_text(encoding="utf-8") for file in [*files, _PEAKS]))


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]
