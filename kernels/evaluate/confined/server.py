"""The process that imports PyTorch once, and forks a confined child for each job."""

import gc
import os
import resource
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import torch

from ...harness.errors import describe
from ...harness.sandbox import Access, confine
from ..messages import Verdict, read_request, send_reply, send_request
from .compiler import Compiler
from .judge import Judge
from .runner import Runner

_MAX_FILE_BYTES = 2**32


def serve() -> None:
    channel = socket.socket(fileno=int(sys.argv[1]))
    children: set[int] = set()
    find_spec("_")  # Python lists each folder of its path now, and remembers. A child may not.
    gc.freeze()
    with suppress(EOFError, OSError):
        while True:
            (verb, *arguments), files = read_request(channel)
            if verb == "fork":
                send_request(channel, _fork(channel, files[0], children, *arguments))
            else:
                pid, status = os.waitpid(arguments[0], os.WNOHANG)
                children.discard(pid)
                send_request(channel, os.waitstatus_to_exitcode(status) if pid else None)
    for pid in children:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    os._exit(0)


def _fork(
    server: socket.socket,
    file: int,
    children: set[int],
    role: str,
    home: Path,
    log: Path,
    variables: Mapping[str, str],
    access: Access | None,
    gpu: bool,
) -> int:
    ready, become_ready = os.pipe()
    if pid := os.fork():
        children.add(pid)
        os.close(file)
        os.close(become_ready)
        os.read(ready, 1)  # until it has a process group, by which it is ended
        os.close(ready)
        return pid
    try:
        os.setsid()
        server.close()
        os.close(ready)
        os.close(become_ready)
        output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.environ.update(variables, HOME=str(home), TMPDIR=str(home))
        os.environ["TRITON_HOME"] = str(home)  # it took ours as its default when it was imported
        tempfile.tempdir = None
        os.chdir(home)
        if role != "judge":
            _limit_memory_and_files()
        if access:
            confine(*access, keep=(0, 1, 2, file), gpu=gpu)
        _answer(socket.socket(fileno=file), role)
    except EOFError:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _limit_memory_and_files() -> None:
    """So that a candidate that fills memory fails alone. If Linux has to end a process, it takes this one."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = {
        resource.RLIMIT_DATA: memory * 3 // 4,
        resource.RLIMIT_FSIZE: _MAX_FILE_BYTES,
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        with suppress(ValueError, OSError):  # it is lower already
            resource.setrlimit(kind, (limit, limit))
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _answer(channel: socket.socket, role: str) -> None:
    os.set_inheritable(channel.fileno(), False)
    worker = Judge() if role == "judge" else Compiler() if role == "compiler" else Runner(channel)
    torch.set_grad_enabled(False)
    while True:
        if isinstance(worker, Runner):
            worker.stay_awake()
        (method, arguments), files = read_request(channel)
        try:
            reply = getattr(worker, method)(*arguments, *files)
        except Verdict as found:
            reply = {"verdict": found.verdict, "reason": found.reason, "mismatch": found.mismatch}
        except Exception as error:
            reply = {"verdict": "runtime_error", "reason": describe(error)}
        send_reply(channel, reply, *reply.pop("files", ()))
