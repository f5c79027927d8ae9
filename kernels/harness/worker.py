"""Calls functions in a child process: both ends of the pipe.

A call goes in on stdin, pickled. JSON lines come back: progress, and last the result.
"""

import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, Self, TypeVar

from .errors import WorkerError, one_line
from .processes import describe_exit, kill_group
from .workload import Progress, Record

T = TypeVar("T")

# The child finds its modules where we found ours, whatever its working directory is. That can be a
# checkout, which -P keeps off the path while the interpreter starts.
_BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_LOG_TAIL = 8192


class Worker:
    """A fresh interpreter. It starts on the first call, and again on the call after it was closed or died."""

    def __init__(self, environment: Mapping[str, str], cwd: Path | None = None) -> None:
        self._environment, self._cwd = environment, cwd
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
                process.stdin.write(pickle.dumps((function, argument)))
                process.stdin.flush()
            while line := self._lines.get(timeout=deadline and max(deadline - time.monotonic(), 0)):
                message = json.loads(line)
                if "result" in message:
                    return dict(message["result"])
                progress(message["doing"], message["share"])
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
            [sys.executable, "-P", "-c", _BOOT, *(str(Path(entry).absolute()) for entry in sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=self._environment,
            cwd=self._cwd,
            start_new_session=True,
        )
        assert process.stdin
        self._resources.callback(process.stdin.close)
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_read_lines, args=(process.stdout, self._lines), daemon=True).start()
        return process

    def _cause(self, process: "subprocess.Popen[bytes]", logged: int) -> str:
        """The signal, or the last line that the child printed after the first `logged` bytes."""
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        kill_group(process)
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _LOG_TAIL, logged))
        last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return (process.returncode >= 0 and one_line(last_line)) or describe_exit(process.returncode)


def _read_lines(pipe: IO[bytes], lines: "queue.SimpleQueue[bytes]") -> None:
    """Queue whole lines, and then an empty one."""
    with pipe:
        for line in pipe:
            if line.endswith(b"\n"):
                lines.put(line)
    lines.put(b"")


def serve() -> None:
    """The child's loop."""
    # Whatever a library reads or prints cannot touch the messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        threading.Thread(target=_die_with_parent, args=(requests.fileno(),), daemon=True).start()

    def send(**message: Any) -> None:
        print(json.dumps(message, allow_nan=False), file=replies, flush=True)

    while requests.peek(1):
        function, argument = pickle.load(requests)
        send(result=function(argument, lambda doing, share: send(doing=doing, share=share)))


def _die_with_parent(pipe: int) -> None:
    """A parent that was killed cannot end us, and we would hold the GPU. Its end of the pipe closes."""
    import select

    watch = select.poll()
    watch.register(pipe, select.POLLHUP)
    watch.poll()
    os.killpg(0, signal.SIGKILL)
