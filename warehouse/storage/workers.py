"""Dividing the work of normalizing among processes, and surviving one that is killed."""

import gc
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import KernelhouseError
from .parts import Normalize, Outcome, Task, run_tasks

# Below this much input a worker's start-up costs more than it saves.
BYTES_PER_WORKER = 12_000_000
_MOST_WORKERS = 4
# A larger file is read in a worker, so that the system's out-of-memory killer does not take the writer.
LARGEST_FILE_IN_PROCESS = 16_000_000
_OUTCOME = "outcome.pickle"


@dataclass(frozen=True)
class _Share:
    """The tasks that one process claims, one at a time, so that a faster core does more of them."""

    tasks: Sequence[Task]
    claims: Path
    name: str

    def __iter__(self) -> Iterator[Task]:
        for number, task in enumerate(self.tasks):
            with suppress(FileExistsError):
                (claim := self.claims / str(number)).symlink_to(self.name)
            # A process that is started again also gets back the tasks of the one that was killed.
            if claim.readlink().name == self.name:
                yield task


def run(normalize: Normalize, tasks: Sequence[Task], scratch: Path) -> list[tuple[Path, Outcome]]:
    """Run the tasks. Returns each process's outcome, and the folder of its Parquet files."""
    worthwhile = sum(task.size_bytes for task in tasks) // BYTES_PER_WORKER
    count = max(min(worthwhile, len(tasks), os.cpu_count() or 1, _MOST_WORKERS), 1)
    claims = Path(tempfile.mkdtemp(dir=scratch))
    first, *others = [_Share(tasks, claims, str(n)) for n in range(count)] if count > 1 else [tasks]
    sizes = (file.size for task in tasks for change in task.changes for file in change.snapshot.entries)
    children: list[subprocess.Popen[bytes]] = []
    with ThreadPoolExecutor(_MOST_WORKERS) as pool:
        try:
            jobs = [pool.submit(_run_in_subprocess, normalize, share, scratch, children) for share in others]
            if max(sizes, default=0) > LARGEST_FILE_IN_PROCESS:
                done = _run_in_subprocess(normalize, first, scratch, children)
            else:
                folder = Path(tempfile.mkdtemp(dir=scratch))
                done = folder, run_tasks(normalize, first, folder, {})
            return [done, *(job.result() for job in jobs)]
        finally:
            for child in children:
                child.terminate()


def _run_in_subprocess(
    normalize: Normalize, tasks: Iterable[Task], scratch: Path, children: list[subprocess.Popen[bytes]]
) -> tuple[Path, Outcome]:
    """Not multiprocessing: its worker would run the caller's script again, and hang if we were killed."""
    given_up: dict[tuple[str, int], str] = {}
    died_in: set[tuple[str, int]] = set()
    while True:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        pipe = subprocess.PIPE
        child = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=pipe, stdout=pipe, stderr=pipe)
        children.append(child)
        progress, log = child.communicate(pickle.dumps((normalize, tasks, folder, given_up)))
        if child.returncode == 0:
            outcome = pickle.loads((folder / _OUTCOME).read_bytes())
            if isinstance(outcome, Exception):
                raise outcome
            return folder, outcome
        lines = progress.splitlines()
        begun = tuple(json.loads(lines[-1])) if lines else None
        cause = log.decode(errors="replace").strip().rpartition("\n")[2] or f"status {child.returncode}"
        if begun is None or begun in given_up or -child.returncode in (signal.SIGTERM, signal.SIGINT):
            raise KernelhouseError(f"A process that reads the archive ended with {cause}. Try again.")
        if begun in died_in:
            killed = child.returncode == -signal.SIGKILL
            fate = "was killed, probably for lack of memory" if killed else f"ended with {cause}"
            given_up[begun] = f"its reader {fate}"
        # One death proves nothing: another program may have taken the memory.
        died_in.add(begun)


def _serve() -> None:
    normalize, tasks, folder, given_up = pickle.load(sys.stdin.buffer)
    outcome: Outcome | Exception
    try:
        outcome = run_tasks(
            normalize, tasks, folder, given_up, lambda *begun: print(json.dumps(begun), flush=True)
        )
    except (KernelhouseError, OSError) as error:
        outcome = error
    (folder / _OUTCOME).write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _serve()
    gc.freeze()  # The writer is waiting, and a last collection would gain nothing.
