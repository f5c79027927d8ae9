"""Fresh, confined processes in milliseconds: each is forked from a server that has imported PyTorch."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from ..harness.errors import CampaignError, WorkerError, one_line
from ..harness.processes import describe_exit, environment_without_secrets
from ..harness.sandbox import Access
from ..harness.workload import Record
from .messages import MALFORMED, Verdict, read_request, send_request

_BOOT = f"import sys; sys.path[:] = sys.argv[2:]; from {__package__}.confined.server import serve; serve()"
_VARIABLES = {
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # a process that has started CUDA cannot be forked
    "TORCHINDUCTOR_COMPILE_THREADS": "1",  # its pool would need /dev/shm
    # Idle threads of the judge would otherwise spin for milliseconds, beside the call that is timed.
    "GOMP_SPINCOUNT": "3000",
    "KMP_BLOCKTIME": "0",
    "OPENBLAS_NUM_THREADS": "1",  # NumPy would start a pool in the server
}
_MAX_REPLY_BYTES = 2**24
_LOG_TAIL = 8192
_EXIT_LIMIT_S = 60  # a process that is stuck in a driver can outlive SIGKILL
_FAULTS = ("wrong", "invalid", "compile_error", "runtime_error", "timeout", "unjudged")


class TimeLimitError(WorkerError):
    """A child was stopped because it took too long."""


class ForkServer:
    """No candidate's code runs in it, and it holds no secret, since every child has a copy of its memory."""

    def __init__(self, scratch: Path, software: list[Path] | None) -> None:
        self.scratch, self.software = scratch, software
        self._lock = threading.Lock()
        self._channel, theirs = socket.socketpair()
        self._log = scratch / "server.log"
        environment = environment_without_secrets(scratch / "server") | _VARIABLES
        # Where pip put ninja, though the environment may not be activated.
        environment["PATH"] = (
            f"{environment.get('PATH', os.defpath)}{os.pathsep}{Path(sys.executable).parent}"
        )
        search_path = [str(Path(entry).absolute()) for entry in sys.path]
        with theirs, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-s", "-c", _BOOT, str(theirs.fileno()), *search_path],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def ask(self, request: tuple[Any, ...], *files: int) -> Any:
        with self._lock:
            try:
                send_request(self._channel, request, *files)
                return read_request(self._channel)[0]
            except (OSError, EOFError):
                raise CampaignError(f"PyTorch's process ended: {_last_line(self._log)}") from None

    def close(self) -> None:
        """The server ends every child when its channel closes, as it does if we are killed."""
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        try:
            self._process.wait(2)
        except subprocess.TimeoutExpired:  # it is still importing
            self._process.kill()
            self._process.wait()
        self._channel.close()


class Child:
    """A process that holds one object of `confined`, and can write only to its own folder."""

    def __init__(self, server: ForkServer, role: str, variables: Mapping[str, str], gpu: bool = True) -> None:
        self._server = server
        self._folder = Path(tempfile.mkdtemp(dir=server.scratch))
        self.home, self.inbox, self._log = (self._folder / name for name in ("home", "inbox", "log"))
        self.home.mkdir()
        self.inbox.mkdir()  # only we write here, so no link can lead our writes elsewhere
        self.paused_s = 0.0
        self._paused_at: float | None = None
        self._status: int | None = None
        access = server.software and Access([*server.software, self.inbox], [self.home])
        self._channel, theirs = socket.socketpair()
        with theirs:
            request = ("fork", role, self.home, self._log, dict(variables), access, gpu)
            self._pid: int = server.ask(request, theirs.fileno())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, method: str, *arguments: object, limit_s: float) -> Record:
        self.send(method, *arguments)
        return self.receive(limit_s)

    def send(self, method: str, *arguments: object, files: Sequence[int] = ()) -> None:
        self._channel.settimeout(_EXIT_LIMIT_S)
        with suppress(OSError):  # it died, which `receive` will tell
            send_request(self._channel, (method, arguments), *files)

    def receive(self, limit_s: float, on_file: Callable[[int], object] = os.close) -> Record:
        """Raises `Verdict` if the child gave one, and `WorkerError` if it died or ran out of time."""
        deadline, line = time.monotonic() + limit_s - self.paused_s, bytearray()
        while not line.endswith(b"\n") and len(line) < _MAX_REPLY_BYTES:
            left = deadline + self.paused_s - time.monotonic()
            if left <= 0 and self._paused_at is None:
                self.stop()
                raise TimeLimitError
            self._channel.settimeout(left if left > 0 else 1)
            try:
                part, files, _, _ = socket.recv_fds(self._channel, 2**16, 1)
            except TimeoutError:
                continue
            except ConnectionError:
                part, files = b"", []
            for file in files:
                on_file(file)
            if not part:
                raise WorkerError(self._cause())
            line += part
        with suppress(ValueError, RecursionError):
            match json.loads(line, parse_constant=int):  # `int` raises for NaN and Infinity
                case {"verdict": str(verdict), "reason": str(reason)} as reply if verdict in _FAULTS:
                    raise Verdict(verdict, reason, reply.get("mismatch"))
                case dict(reply):
                    return reply
        raise WorkerError(MALFORMED)

    def wait(self, limit_s: float) -> None:
        """Until it has replied or died."""
        self._channel.settimeout(limit_s)
        with suppress(OSError):
            self._channel.recv(1, socket.MSG_PEEK)

    def pause(self, paused: bool) -> None:
        """Stop or continue it, and all that it started. Time limits do not run meanwhile."""
        if self._paused_at is not None:
            self.paused_s += time.monotonic() - self._paused_at
        self._paused_at = time.monotonic() if paused else None
        self._signal(signal.SIGSTOP if paused else signal.SIGCONT)

    def stop(self) -> int:
        """End it and all that it started, and wait until its memory is free. Its folder stays."""
        self._signal(signal.SIGKILL)
        deadline = time.monotonic() + _EXIT_LIMIT_S
        while self._status is None:
            self._status = self._server.ask(("reap", self._pid))
            if self._status is None and time.monotonic() > deadline:
                self._status = -signal.SIGKILL
            time.sleep(0.002)
        return self._status

    def close(self) -> None:
        with suppress(CampaignError):  # the server has gone, and ended its children
            self.stop()
        self._channel.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _signal(self, number: int) -> None:
        if self._status is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, number)

    def _cause(self) -> str:
        ending, last_line = describe_exit(self.stop()), _last_line(self._log)
        return f"its process {ending}" + (f", after printing: {last_line}" if last_line else "")


def _last_line(log: Path) -> str:
    with suppress(OSError), log.open("rb") as stream:
        stream.seek(max(stream.seek(0, os.SEEK_END) - _LOG_TAIL, 0))
        return one_line(stream.read().decode(errors="replace").strip().rpartition("\n")[2])
    return ""
