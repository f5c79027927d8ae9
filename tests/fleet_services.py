"""Redis and PostgreSQL on free loopback ports, with passwords, for as long as a test needs them."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import pytest
from driver import wait_for

# The tail needs percent-encoding, so that a URL and its decoded password differ.
SECRET = secrets.token_hex(8)
PASSWORD = f"{SECRET}/@#"
_INSTALL = "On Debian, run: apt-get install redis-server postgresql"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, log, stop=signal.SIGKILL, **options):
    """A process group of its own, none of which outlives the block."""
    with log.open("ab") as sink:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def redis(folder):
    """Yields its URL."""
    if not (server := shutil.which("redis-server")):
        pytest.fail(f"redis-server is not installed. {_INSTALL}", pytrace=False)
    port, log = free_port(), folder / "redis.log"
    command = [server, "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--requirepass", PASSWORD]
    with running(command, log, cwd=folder) as process:
        _wait_until_ready(process, log, "Ready to accept connections")
        yield f"redis://:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/0"


@contextmanager
def postgres(folder):
    """Yields its URL."""
    # Debian keeps the server's programs off the PATH.
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.fail(f"PostgreSQL's server is not installed. {_INSTALL}", pytrace=False)
    port, log = free_port(), folder / "postgres.log"
    # It refuses to run as root, and no other user may enter pytest's folders.
    with tempfile.TemporaryDirectory(prefix="kernelhouse-postgres-") as own:
        options = {"cwd": own}
        if os.geteuid() == 0:
            shutil.chown(own, "nobody")
            options["user"] = "nobody"
        (password_file := Path(own, "password")).write_text(PASSWORD)
        password_file.chmod(0o644)
        login = ["--username=fleet", "--auth=scram-sha-256", "--pwfile=password"]
        command = [initdb, "data", "--no-sync", "--no-locale", "--encoding=UTF8", *login]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)
        command = [Path(initdb).resolve().with_name("postgres"), "-D", "data", "-F", "-k", ""]
        command += ["-h", "127.0.0.1", "-p", str(port)]
        with running(command, log, signal.SIGINT, **options) as process:
            _wait_until_ready(process, log, "ready to accept connections")
            yield f"postgresql://fleet:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"


def _wait_until_ready(process, log, sign):
    wait_for(lambda: process.poll() is not None or sign in log.read_text(), log.stem)
    assert process.poll() is None, log.read_text()
