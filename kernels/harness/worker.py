"""Calls functions in a child process: both ends of the pipe.

A call goes in on stdin, pickled. JSON lines come back: progress, and last the result.
"""

import json
import os
import pickle
import queue
import select
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, Self, TypeVar

from .errors import WorkerError, one_line
from .processes import describe_exit, kill_group
from .sandbox import Access, confine
from .workload import Progress, Record

T = TypeVar("T")

# The child finds its modules where we found ours. Until it is confined, it must load nothing that fetched
# code wrote: -s keeps its home off the path, and it enters its working directory only afterwards.
_BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_LOG_TAIL = 8192
_MAX_MESSAGE_BYTES = 2**26


class Worker:
    """A fresh interpreter. It starts on the first call, and again on the call after it was closed or died.

    One for fetched code is given a `cwd`. With `access`, it is confined to that before it reads a call.
    """

    def __init__(
        self, environment: Mapping[str, str], cwd: Path | None = None, access: Access | None = None
    ) -> None:
        self._environment, self._cwd, self._access = environment, cwd, access
        self._process: subprocess.Popen[bytes] | None = None
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        return self._process is not None

    def call(
        self,
        function: Callable[[T, Progress], Record],
        argument: T,
        progress: Progress = lambda *_: None,
        time_limit_s: float | None = None,
    ) -> Record:
        """Return `function(argument, progress)`, computed in the child.

        Raises `WorkerError`, and ends the child, if it raises, dies or passes the time limit.
        """
        is_new, process = not self.running, self._process or self._start()
        deadline = None if time_limit_s is None else time.monotonic() + time_limit_s
        logged = 0 if is_new else os.fstat(self._log.fileno()).st_size
        try:
            assert process.stdin
            with suppress(BrokenPipeError):  # it died, which the end of its output will tell
                if is_new:
                    process.stdin.write(pickle.dumps((self._cwd, self._access)))
                process.stdin.write(pickle.dumps((function, argument)))
                process.stdin.flush()
            while line := self._lines.get(timeout=deadline and max(deadline - time.monotonic(), 0)):
                match _parse(line):
                    case {"result": dict(result)}:
                        return result
                    case {"doing": str(doing), "share": int(share) | float(share)} if 0 <= share <= 1:
                        progress(one_line(doing), share)
                    case _:
                        raise WorkerError("it sent a reply that is malformed or too long")
                if deadline and time.monotonic() > deadline:
                    raise queue.Empty
            raise WorkerError(self._cause(process, logged))
        except queue.Empty:
            self.close()
            raise WorkerError(f"stopped at the time limit of {time_limit_s:g} s") from None
        except BaseException:
            self.close()
            raise

    def kill(self) -> None:
        """From another thread: make the call in progress fail."""
        if process := self._process:
            kill_group(process)

    def close(self) -> None:
        """End the child, and every process that it started."""
        if process := self._process:
            self._process = None
            kill_group(process)
            with suppress(BrokenPipeError):
                self._resources.close()

    def _start(self) -> "subprocess.Popen[bytes]":
        self._log = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                *["-s"] * bool(self._cwd),
                "-c",
                _BOOT,
                *(str(Path(entry).absolute()) for entry in sys.path),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=self._environment,
            cwd=self._cwd and self._cwd.anchor,
            start_new_session=True,
        )
        assert process.stdin
        self._resources.callback(process.stdin.close)
        assert process.stdout
        self._lines = _Lines(process.stdout)
        self._resources.callback(self._lines.close)
        return process

    def _cause(self, process: "subprocess.Popen[bytes]", logged: int) -> str:
        """The signal, or the last line that the child printed after the first `logged` bytes."""
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        kill_group(process)
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _LOG_TAIL, logged))
        last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return (process.returncode >= 0 and one_line(last_line)) or describe_exit(process.returncode)


class _Lines(queue.Queue[bytes]):
    """A pipe's lines, and then an empty one. It holds only a few, however much the child writes."""

    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__(maxsize=2)
        self._closed = False
        threading.Thread(target=self._read, args=(pipe,), daemon=True).start()

    def close(self) -> None:
        self._closed = True
        while not self.empty():
            self.get()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while not self._closed and (line := pipe.readline(_MAX_MESSAGE_BYTES)):
                if line.endswith(b"\n") or len(line) == _MAX_MESSAGE_BYTES:
                    self.put(line)
        self.put(b"")


def _parse(line: bytes) -> Any:
    """A message, or None if a result file could not hold it."""
    try:
        return json.loads(line, parse_constant=int)  # `int` raises for NaN and Infinity
    except (ValueError, RecursionError):
        return None


def serve() -> None:
    """The child's loop."""
    # Whatever a library reads or prints cannot touch the messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    cwd, access = pickle.load(requests)
    if access:
        find_spec("_")  # Python lists each folder of its path now, and remembers. Later it may not.
        confine(*access, keep=(0, 1, 2, requests.fileno(), replies.fileno()))
    if cwd:
        os.chdir(cwd)
    threading.Thread(target=_die_with_parent, args=(requests.fileno(),), daemon=True).start()

    def send(**message: Any) -> None:
        print(json.dumps(message, allow_nan=False), file=replies, flush=True)

    while requests.peek(1):
        function, argument = pickle.load(requests)
        send(result=function(argument, lambda doing, share: send(doing=doing, share=share)))


def _die_with_parent(pipe: int) -> None:
    """Exit when the parent's end of the pipe closes. If it was killed, we would go on holding the GPU."""
    watch = select.poll()
    watch.register(pipe, select.POLLHUP)
    watch.poll()
    os.killpg(0, signal.SIGKILL)
