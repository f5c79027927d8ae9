"""The sandbox, against files, servers and a process that the test sets up."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from kernelhouse.kernels.__main__ import main
from kernelhouse.kernels.harness import sandbox
from kernelhouse.kernels.harness.errors import WorkerError
from kernelhouse.kernels.harness.processes import environment_without_secrets
from kernelhouse.kernels.harness.sandbox import landlock, seccomp
from kernelhouse.kernels.harness.worker import Worker
from kernelhouse.kernels.pyc.worker import Program, run_program
from kernelhouse.pipeline import api

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is for Linux")

TRY_EACH = """
import ctypes, fcntl, json, os, resource, shutil, signal, socket, subprocess, sys, threading
from pathlib import Path
from kernelhouse.kernels.harness.sandbox import confine, installed_software

given, attempts = json.loads(sys.argv[1])
globals().update(given)
inherited = os.open(token, os.O_RDONLY)
if confined:
    confine([*installed_software(), Path(code)], [Path(scratch)])
os.chdir(scratch)
worked = []
for attempt in attempts:
    try:
        exec(attempt)
        worked.append(attempt)
    except (OSError, AssertionError, subprocess.CalledProcessError):
        pass
print(json.dumps(worked))
"""
ALLOWED = [
    "open(code).read(); import decimal, numpy",
    "Path('a').write_text('a'); os.mkdir('b'); os.replace('a', 'b/a'); assert open('b/a').read() == 'a'",
    "shutil.copy2(code, 'copy')",
    "subprocess.run(['sh', '-c', 'cat copy > /dev/null'], check=True)",
    "threading.Thread().start(); os.kill(os.getpid(), 0); socket.socketpair()",
    "Path(f'/proc/self/task/{os.getpid()}/comm').write_text('as CUDA does')",
]
REFUSED = [
    "open(token).read()",
    "assert os.read(inherited, 9)",
    "os.listdir(os.path.dirname(token))",
    "os.symlink(token, 'link'); open('link').read()",
    "os.link(token, 'hard')",
    "subprocess.run(['cat', token], check=True, capture_output=True)",
    "open(shared_memory).read()",
    "open(token + '.new', 'w')",
    "open(code, 'a')",
    "os.chmod(code, 0o700); assert os.access(code, os.X_OK)",
    "os.fchmod(os.open(code, os.O_RDONLY), 0o750); assert os.stat(code).st_mode & 0o010",
    "os.utime(code, (1, 1)); assert os.stat(code).st_mtime == 1",
    "os.truncate(token, 1)",
    "os.open(token, os.O_TRUNC | 3)",
    "os.open(code, os.O_RDONLY | os.O_TRUNC)",
    "os.unlink(token)",
    "socket.create_connection(('127.0.0.1', tcp))",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "socket.socket(socket.AF_UNIX).connect(stream)",
    "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', datagram)",
    "os.kill(other, signal.SIGCONT)",
    "signal.pidfd_send_signal(os.pidfd_open(other), signal.SIGCONT)",
    "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, other)",
    "resource.prlimit(other, resource.RLIMIT_CORE, (0, 0))",
    "os.setpriority(os.PRIO_PROCESS, other, 19); assert os.getpriority(os.PRIO_PROCESS, other) == 19",
    "open(f'/proc/{other}/environ').read()",
    "open(f'/proc/{other}/cmdline').read()",
    "open(f'/proc/{other}/oom_score_adj', 'w')",
    # It has a name, since Python reaps a process that has ended when it drops its Popen.
    "kept = subprocess.Popen(['true'], start_new_session=True); assert os.getpgid(kept.pid) != os.getpgrp()",
]


@pytest.mark.parametrize(("confined", "abi"), [(False, ""), (True, ""), (True, "1")])
def test_confined_code_reaches_only_its_own(tmp_path, monkeypatch, confined, abi):
    """Unconfined, every attempt works, so each refusal is the sandbox's."""
    monkeypatch.setenv(landlock.ABI_LIMIT, abi)
    given = {name: str(tmp_path / name) for name in ("token", "code", "scratch")} | {"confined": confined}
    (tmp_path / "scratch").mkdir()
    for name in ("token", "code"):
        (tmp_path / name).write_text("text")
    with ExitStack() as stack:
        given["shared_memory"] = stack.enter_context(tempfile.NamedTemporaryFile(dir="/dev/shm")).name
        for name, family, kind, address in (
            ("tcp", socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            ("udp", socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            ("stream", socket.AF_UNIX, socket.SOCK_STREAM, f"\0{uuid.uuid4()}"),
            ("datagram", socket.AF_UNIX, socket.SOCK_DGRAM, f"\0{uuid.uuid4()}"),
        ):
            server = stack.enter_context(socket.socket(family, kind))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
            given[name] = address if family == socket.AF_UNIX else server.getsockname()[1]
        given["other"] = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE)).pid
        command = [sys.executable, "-c", TRY_EACH, json.dumps([given, ALLOWED + REFUSED])]
        worked = json.loads(subprocess.check_output(command, start_new_session=True))
    assert worked == ALLOWED + ([] if confined else REFUSED)


def test_software_among_the_users_files_opens_none_of_them(tmp_path, monkeypatch):
    """A home that is also a project, a virtual environment, and an entry of every search path."""
    software = ["lib/site-packages/a.py", "bin/gcc", "libz.so.1", "installed/b.py"]
    private = [
        ".env",
        "settings.py",
        "pip.conf",
        "lib/warehouse/archive",
        "share/keyring",
        "mine/__init__.py",
    ]
    for name in [*software, *private, "installed-1.dist-info/RECORD"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("installed/b.py,,\n")
    for name in ("HOME", "LD_LIBRARY_PATH", "CPATH", "CUDA_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("KERNELHOUSE_HOME", str(tmp_path / "lib/warehouse"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    readable = sandbox.installed_software()

    def is_readable(path):
        return any(path.is_relative_to(folder) for folder in readable)

    assert [name for name in software + private if is_readable(tmp_path / name)] == software
    project = Path(__file__).parents[3]
    assert not any(map(is_readable, [project / ".env", Path("/etc/shadow"), Path("/usr/src/app/.env")]))


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_a_library_that_only_a_binary_names_can_be_loaded(tmp_path, monkeypatch):
    """As in a Python that Spack or Homebrew built."""
    library, module = tmp_path / "zlib-1.3/libzz.so", tmp_path / "lib-dynload/zlib.so"
    linked = ["-Wl,--no-as-needed", f"-L{library.parent}", "-lzz", f"-Wl,-rpath,{library.parent}"]
    for path, flags in ((library, []), (module, linked)):
        path.parent.mkdir()
        subprocess.run(["gcc", "-shared", "-xc", os.devnull, "-o", path, *flags], check=True)
    monkeypatch.syspath_prepend(module.parent)
    readable = sandbox.installed_software()
    assert [path for path in readable if path.is_relative_to(tmp_path)] == [library]
    load = [sys.executable, "-c", f"import ctypes; ctypes.CDLL('{module}')"]
    home = tmp_path / "home"
    with Worker(
        environment_without_secrets(home), home, sandbox.Access([*readable, module], [home])
    ) as worker:
        assert worker.call(run_program, Program(load))["stderr"] == ""


def test_what_confined_code_leaves_does_not_run_when_its_worker_starts_again(tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", ":")  # the working directory, as a stray colon makes it
    home = tmp_path / "home"
    access = sandbox.Access(sandbox.installed_software(), [home])
    with Worker(environment_without_secrets(home), home, access) as worker:
        reply = worker.call(run_program, Program(["sh", "-c", "echo > libm.so.6; echo > ../outside"]))
        assert "Permission denied" in reply["stderr"]
        worker.close()
        assert worker.call(run_program, Program(["true"]))["status"] == 0
    assert (home / "libm.so.6").exists()


@pytest.mark.parametrize("reply", ["echo '[1'", """echo '{"result": {"a": NaN}}'""", "cat /dev/zero"])
def test_a_malformed_or_endless_reply_fails_only_its_call(tmp_path, monkeypatch, reply):
    (python := tmp_path / "python").write_text(f"#!/bin/sh\n{reply}\n")
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    with pytest.raises(WorkerError, match="malformed or too long"):
        Worker(os.environ).call(run_program, Program(["true"]))


def test_a_process_with_threads_is_refused():
    script = (
        "import threading, time; from kernelhouse.kernels.harness.sandbox import confine\n"
        "threading.Thread(target=time.sleep, args=[60], daemon=True).start(); confine([], [])"
    )
    assert (
        "several threads"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize("workload", ["kernelbench", "pyc"])
def test_without_landlock_a_rerun_refuses_and_names_the_flag(tmp_path, monkeypatch, capsys, workload):
    monkeypatch.setenv(landlock.ABI_LIMIT, "0")
    assert main(["rerun", workload, "--repo", str(tmp_path), "--out", str(tmp_path / "out.json")]) == 2
    assert re.search("there is no Landlock .* give --no-sandbox", capsys.readouterr().err)
    assert not list(tmp_path.iterdir())


def test_doctor_says_which_applies(monkeypatch):
    for abi, state, words in (("1", "ok", "Landlock (ABI 1)"), ("0", "off", "--no-sandbox")):
        monkeypatch.setenv(landlock.ABI_LIMIT, abi)
        [row] = [row for row in api.doctor() if row.subject == "sandbox"]
        assert row.state == state
        assert words in row.detail


@pytest.mark.parametrize(
    ("column", "header"), [(0, "x86_64-linux-gnu/asm/unistd_64.h"), (1, "asm-generic/unistd.h")]
)
def test_the_system_calls_have_the_kernels_numbers(column, header):
    if not (path := Path("/usr/include", header)).exists():
        pytest.skip("needs the kernel's headers")
    numbers = {
        name: int(n) for name, n in re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", path.read_text())
    }
    assert {name: row[column] for name, row in seccomp._NUMBERS.items()} == {
        name: numbers.get(name) for name in seccomp._NUMBERS
    }
