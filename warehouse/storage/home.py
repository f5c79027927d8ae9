"""Where everything is kept, and the lock that admits one writer."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from ..errors import InputError
from . import address_space

log = logging.getLogger(__name__)


# The homes whose lock this process holds.
_being_written: set[Path] = set()


def waiting_lock(path: Path, busy: str, *, wait: bool = True) -> AbstractContextManager[object]:
    """Take a file lock, saying `busy` if that means waiting. Without `wait`, that raises TimeoutError."""
    from filelock import FileLock, Timeout  # Readers need not pay for this import.

    lock = FileLock(path, is_singleton=True)
    try:
        return lock.acquire(timeout=0)
    except Timeout:
        if not wait:
            raise
        log.warning("%s; waiting for it.", busy)
        return lock.acquire()


class Home:
    """The folder `KERNELHOUSE_HOME`. All but `archive`, `reruns` and `dagster` is derived."""

    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        self.root = Path(root or os.environ.get("KERNELHOUSE_HOME") or ".kernelhouse").expanduser().absolute()
        self.archive = self.root / "archive"
        self.reruns = self.root / "reruns"
        self.dagster = self.root / "dagster"
        self.staging = self.root / "staging"
        self.library = self.root / "library"
        self.scratch = self.root / "scratch"
        self.cache = self.root / "cache"
        self.database = self.root / "warehouse.duckdb"
        self.exports = self.root / "exports"
        self.report = self.root / "report.html"

    @property
    def is_being_written_here(self) -> bool:
        return self.root in _being_written

    def require_usable_path(self) -> None:
        if unusable := [character for character in "?\\" if character in str(self.root.resolve())]:
            raise InputError(
                f"DuckDB cannot keep a database in {self.root.resolve()}, because its path "
                f"holds {unusable[0]}. Rename that folder, or point KERNELHOUSE_HOME at another."
            )

    @contextmanager
    def writing(self, *, wait: bool = True) -> Iterator[None]:
        """Be the only writer. The OS frees the lock if its holder dies, and a holder may nest."""
        address_space.fit()
        self.require_usable_path()
        self._claim()
        with waiting_lock(
            self.root / "writer.lock", f"Another kernelhouse process is writing to {self.root}", wait=wait
        ):
            if self.is_being_written_here:
                yield
                return
            _being_written.add(self.root)
            try:
                shutil.rmtree(self.scratch, ignore_errors=True)
                for folder in (self.scratch, self.cache):
                    folder.mkdir(exist_ok=True)
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)
                _being_written.discard(self.root)

    def _claim(self) -> None:
        """Refuse a folder that is not a home but has a `staging` or the like, which we would overwrite."""
        if (self.root / "manifest.json").exists() and (self.root / "runs.parquet").exists():
            raise InputError(f"{self.root} is a Parquet snapshot, which can only be read. Name another home.")
        theirs = [
            path
            for path in (self.scratch, self.staging, self.library, self.exports, self.report)
            if path.exists()
        ]
        if theirs and not (self.root / "writer.lock").exists() and not (self.archive / "snapshots").exists():
            raise InputError(
                f"{self.root} is not a kernelhouse home, and kernelhouse would overwrite its "
                f"{theirs[0].name}. Point KERNELHOUSE_HOME at a folder of its own."
            )
        self.root.mkdir(parents=True, exist_ok=True)
