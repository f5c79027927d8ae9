"""Using kernelhouse in a test as a user would.

A build takes about a second, and the export and the report another. So prepare a home with `fetch`, `stage`,
`note` and `withdraw`, build it once, and run a command that publishes only where it is what is tested.
"""

import io
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from unittest import mock

import pytest

from kernelhouse.pipeline import cli
from kernelhouse.pipeline.ingest import fetch, notes, publish, withdrawals
from kernelhouse.pipeline.ingest.imports import import_paths
from kernelhouse.pipeline.report import page
from kernelhouse.sources.base.source import ImportOptions
from kernelhouse.sources.registry import SOURCES, load_settings
from kernelhouse.warehouse.storage.database import Database
from kernelhouse.warehouse.storage.home import Home

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-P", "-m", "kernelhouse.pipeline.start"]
# Only keeps a broken test from hanging, so it is more than the busiest machine needs.
PATIENCE_S = 600
needs_real_data = pytest.mark.skipif(not SHARED.is_dir(), reason="the real data is not beside the checkout")


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class House:
    """One home, and the settings that go with it."""

    def __init__(self, root):
        self.home = Home(root)
        self.settings = {"KERNELHOUSE_HOME": str(self.home.root)}

    def set(self, **settings):
        self.settings |= {f"KERNELHOUSE_{name.upper()}": str(value) for name, value in settings.items()}
        return self

    @property
    def environment(self):
        return os.environ | self.settings

    def __call__(self, *arguments, status=0):
        """Run a command in this process, which is much quicker than `process`."""
        if arguments[0] in ("import", "bench") and status in (0, 1):
            self._start_from_an_empty_database()
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
        with (
            mock.patch.dict(os.environ, self.settings),
            mock.patch.object(sys, "argv", ["kernelhouse", *map(str, arguments)]),
            mock.patch.object(logging.getLogger("kernelhouse"), "handlers", []),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as stop,
        ):
            cli.main()
        return _checked(
            Done(stop.value.code or 0, *(s.buffer.getvalue().decode() for s in (out, err))), status
        )

    def with_report_scripts(self):
        """Fill the cache as a first report does, which would take a new process five seconds."""
        self.home.cache.mkdir(parents=True, exist_ok=True)
        page.cached_vega(self.home, keep=True)
        return self

    def process(self, *arguments, status=0, **options):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            **options,
        )
        return _checked(Done(done.returncode, done.stdout, done.stderr), status)

    def start(self, *arguments, **options):
        options = {
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
            "start_new_session": True,
        } | options
        return subprocess.Popen([*COMMAND, *map(str, arguments)], env=self.environment, **options)

    def fetch(self, *names, publish=True, sample=False):
        """What `run` does, less Dagster, the export and the report. Returns the last snapshot."""
        refresh_id = uuid.uuid4().hex
        with mock.patch.dict(os.environ, self.settings), self.home.writing():
            for name in names or ["sol-execbench"]:
                if sample:
                    snapshot = fetch.add_sample(self.home, SOURCES[name], refresh_id)
                else:
                    snapshot = fetch.fetch(self.home, SOURCES[name], load_settings(), refresh_id)
            if publish:
                self.publish()
        return snapshot

    def stage(self, *paths, format_id=None, **options):
        """What `import` does before it publishes, which spares a build."""
        with mock.patch.dict(os.environ, self.settings), self.home.writing():
            return import_paths(
                self.home, paths, ImportOptions(**options), load_settings(), uuid.uuid4().hex, format_id
            )

    def load(self, *paths, **options):
        """Stage files that can all be read, and build the database."""
        outcome = self.stage(*paths, **options)
        assert outcome.failures + self.publish().failures == []
        return outcome

    def note(self, run, text, kind="comment"):
        """What `note` does before it publishes."""
        with Database(self.home) as db, self.home.writing():
            return notes.record(self.home, notes.draft(db, run, text, kind), uuid.uuid4().hex)

    def withdraw(self, *targets):
        """What `withdraw` does before it publishes."""
        with self.home.writing():
            return withdrawals.withdraw(self.home, [*map(str, targets)], uuid.uuid4().hex)

    def publish(self, *, outputs=False, ignore_cache=False):
        """Build the database from the archive. With `outputs`, the export and the report too."""
        with self.home.writing():
            self._start_from_an_empty_database()
            step = publish.publish if outputs else publish.update_database
            return step(self.home, ignore_cache=ignore_cache)

    def _start_from_an_empty_database(self):
        """As after a `run` that found nothing. The first build then has its views already."""
        if not self.home.database.exists():
            with self.home.writing():
                for name in ("warehouse.duckdb", "published.json", "cache/database.sha256"):
                    shutil.copy(Path(_empty_home().name, name), self.home.root / name)

    def copy_of(self, other):
        """Start as a copy of another home, which is quicker than making it again."""
        shutil.copytree(other.home.root, self.home.root, symlinks=True)
        return self

    def rows(self, sql, **parameters):
        file = self.home.database.stat()
        db = _opened(self.home.root, file.st_ino, file.st_ctime_ns)
        return list(db.sql(sql, **parameters).table()[1])

    def close(self):
        """Let go of the database that `rows` keeps open."""
        _opened.cache_clear()

    def column(self, sql, **parameters):
        return [row[0] for row in self.rows(sql, **parameters)]

    def one(self, sql, **parameters):
        [row] = self.rows(sql, **parameters)
        return row[0] if len(row) == 1 else row


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.05)
    return result


def kill(process):
    """Kill a process of `House.start`, with its children."""
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@cache
def _empty_home():
    folder = tempfile.TemporaryDirectory()
    with (home := Home(folder.name)).writing():
        publish.update_database(home)
    return folder


@lru_cache(maxsize=1)
def _opened(root, *_version):
    """Opening a database takes longer than most of the tests' queries."""
    return Database(Home(root))


def _checked(done, status):
    assert "Traceback" not in done.err, done.err
    assert status is None or done.status == status, done.err
    return done
