"""Compiles candidates' libraries in parallel, each in a confined process, and caches them by content.

Only this process writes to the cache. A library is built from nothing but the request that is its key, so
no candidate can change what another gets.
"""

import os
import re
import shutil
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..harness.errors import WorkerError
from ..harness.fingerprint import plan_digest
from ..harness.result_file import replace_file
from ..harness.workload import Record
from .children import Child, ForkServer, TimeLimitError
from .messages import MALFORMED, Verdict

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}

_KEPT_S = 30 * 86400
_BYTES_PER_BUILD = 3 * 2**30
_MOST_BUILDS = 32  # for one candidate
_VARIABLES = ("TORCH_CUDA_ARCH_LIST", "CC", "CXX")


def cache_folder(scratch: Path) -> Path:
    """The user's cache, less what has not been used for a month. If it is not writable, a temporary one."""
    folder = Path(os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache"), "kernelhouse/builds")  # noqa: PTH111
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.iterdir():
            if path.stat().st_mtime < time.time() - _KEPT_S:
                path.unlink()
    return folder if os.access(folder, os.W_OK) else Path(tempfile.mkdtemp(dir=scratch))


def parallel_builds() -> int:
    """A build runs two compilers for half of its time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(1, min(cores * 2 // 3, memory // _BYTES_PER_BUILD))


class Builds:
    def __init__(self, server: ForkServer, toolchain: Record, architectures: str, limit_s: float) -> None:
        self._server, self._toolchain, self._limit_s = server, toolchain, limit_s
        self.variables = {"TORCH_CUDA_ARCH_LIST": architectures} if architectures else {}
        self._cache = cache_folder(server.scratch)
        self._lock = threading.Lock()
        self._key_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._failures: dict[str, Record] = {}  # that may be this machine's, and so are not cached
        self._background: set[Child] = set()
        self._timings: set[int] = set()  # threads

    def serve(self, runner: Child, source: str, limit_s: float) -> tuple[Record, float]:
        """The runner's reply to the request in progress, and the seconds that it waited for builds."""
        deadline, waited_s = time.monotonic() + limit_s, 0.0
        for _ in range(_MOST_BUILDS):
            reply = runner.receive(deadline + waited_s + runner.paused_s - time.monotonic())
            if "build" not in reply:
                return reply, waited_s
            started = time.monotonic()
            with self.paused(False):
                runner.send("built", *self._deliver(reply["build"], runner.inbox, source))
            waited_s += time.monotonic() - started
        raise Verdict("compile_error", f"it builds over {_MOST_BUILDS} libraries at once")

    @contextmanager
    def in_background(self, role: str) -> Iterator[Child]:
        """A child without a GPU, which is stopped during timings."""
        with Child(self._server, role, NO_GPU | self.variables, gpu=False) as child:
            with self._lock:
                self._background.add(child)
                child.pause(bool(self._timings))
            try:
                yield child
            finally:
                with self._lock:
                    self._background.remove(child)

    @contextmanager
    def paused(self, is_timing: bool = True) -> Iterator[None]:
        """Keep compilers from disturbing a timing in this thread or, with False, let them run meanwhile."""
        was_timing = threading.get_ident() in self._timings
        self._set_timing(is_timing)
        try:
            yield
        finally:
            self._set_timing(was_timing)

    def _set_timing(self, is_timing: bool) -> None:
        with self._lock:
            (self._timings.add if is_timing else self._timings.discard)(threading.get_ident())
            for child in self._background:
                child.pause(bool(self._timings))

    def _deliver(self, request: object, inbox: Path, source: str) -> tuple[Path | None, str | None]:
        match request:
            case {"arguments": {"name": str(name)} as arguments, "variables": dict(given)}:
                variables = {key: str(given[key]) for key in _VARIABLES if key in given}
            case _:
                raise WorkerError(MALFORMED)
        if not re.fullmatch(r"\w{1,200}", name, re.ASCII):
            return None, f"{name!r} cannot be the name of an extension"
        key = plan_digest([arguments, variables, self._toolchain]).removeprefix("sha256:")
        with self._lock:
            key_lock = self._key_locks[key]
        with key_lock:
            failure = self._failures.get(key) or self._cached_or_built(key, arguments, variables)
        if failure:
            return None, _explain(failure, source)
        (inbox / key).mkdir(exist_ok=True)
        if not (library := inbox / key / f"{name}.so").exists():
            shutil.copyfile(self._cache / f"{key}.so", library)
        return library, None

    def _cached_or_built(self, key: str, arguments: object, variables: Record) -> Record | None:
        library, error = self._cache / f"{key}.so", self._cache / f"{key}.error"
        if library.exists():
            library.touch()
            return None
        if error.exists():
            return dict(zip(("place", "code", "error"), error.read_text().split("\n", 2), strict=True))
        with self.in_background("compiler") as compiler:
            try:
                failure = compiler.call("build", arguments, variables, limit_s=self._limit_s)
            except TimeLimitError:
                failure = {"error": f"the build took over {self._limit_s:g} s"}
            except (WorkerError, Verdict) as problem:
                failure = {"error": f"the build failed: {problem}"}
            compiler.stop()
            built = compiler.home / "library.so"
            if not failure and built.is_file() and not built.is_symlink():
                replace_file(library, built.read_bytes())
                return None
        failure = {field: str(value) for field, value in failure.items()}
        failure.setdefault("error", "the build left no library")
        if {"place", "code"} <= failure.keys() and "No such file" not in failure["error"]:
            replace_file(error, "{place}\n{code}\n{error}".format(**failure).encode(errors="replace"))
        self._failures[key] = failure
        return failure


def _explain(failure: Record, source: str) -> str:
    """The compiler's first error, at its line in the candidate's file if that is plain."""
    if not (code := failure.get("code")):
        return str(failure["error"])
    lines = [number for number, line in enumerate(source.split("\n"), 1) if code in line]
    place = f"line {lines[0]}" if len(lines) == 1 else failure.get("place")
    return f"{place}: {failure['error']}, in `{code[:160]}`"
