"""What is configured, what is missing and how to fix it. It makes no network request."""

import os
import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ...kernels.cg import cuda
from ...kernels.harness import sandbox
from ...sources.base.http import is_remote
from ...sources.base.settings import Setting, Settings
from ...sources.registry import SETTINGS
from ...warehouse.build.publishing import was_written_to
from ...warehouse.errors import KernelhouseError
from ...warehouse.model.addresses import public_setting
from ...warehouse.queries import overview
from ...warehouse.storage.archive import Archive
from ...warehouse.storage.home import Home
from ..ingest.upgrade import open_home
from .verify import out_of_date

State = Literal["ok", "off", "broken"]
_LEAST_FREE_BYTES = 2**30


class Diagnosis(NamedTuple):
    subject: str
    state: State
    """`off` is something optional that is not set up."""
    detail: str


def examine(home: Home) -> Iterator[Diagnosis]:
    yield Diagnosis("home", *_home(home))
    yield from _storage(home)
    yield from (Diagnosis(setting.variable, *_setting(setting, Settings())) for setting in SETTINGS)
    git = shutil.which("git")
    yield Diagnosis("git", "ok" if git else "broken", git or "Not found. Install it to read repositories.")
    yield Diagnosis("sandbox", *_sandbox())
    reason = cuda.unavailable()
    yield Diagnosis(
        "CUDA reruns", "off" if reason else "ok", f"{reason}." if reason else cuda.environment()["name"]
    )
    for subject, module, extra in (("PyTorch peers", "torch", "torch"), ("fleet", "dagster_celery", "fleet")):
        found = find_spec(module)
        yield Diagnosis(
            subject, "ok" if found else "off", "Installed." if found else f"Install the extra [{extra}]."
        )


def _sandbox() -> tuple[State, str]:
    if reason := sandbox.unavailable():
        return "off", f"`rerun` refuses to start without --no-sandbox, because {reason}."
    return "ok", f"Fetched code runs confined, by Landlock (ABI {sandbox.landlock_abi()}) and seccomp."


def _home(home: Home) -> tuple[State, str]:
    existing = next(path for path in (home.root, *home.root.parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return "broken", f"{existing} is not a folder you can write to. Set KERNELHOUSE_HOME."
    if (free := shutil.disk_usage(existing).free) < _LEAST_FREE_BYTES:
        return "broken", f"{home.root} has only {free >> 20} MiB free. Make room."
    return "ok", f"{home.root} ({free >> 30} GiB free)"


def _storage(home: Home) -> Iterator[Diagnosis]:
    try:
        home.require_usable_path()
        snapshots = Archive(home.archive).snapshots()
        fetches = {snapshot.source: snapshot for snapshot in snapshots if snapshot.mode == "fetch"}
        for source, last in sorted(fetches.items()):
            outcome = "complete" if last.complete else f"failed: {last.errors[-1]}"
            detail = f"{last.fetched_at[:16]} UTC, {outcome}"
            yield Diagnosis(f"last fetch of {source}", "ok" if last.complete else "broken", detail)
        yield from (Diagnosis("warehouse", *found) for found in _warehouse(home, bool(snapshots)))
    except KernelhouseError as error:
        yield Diagnosis("warehouse", "broken", str(error))


def _warehouse(home: Home, has_snapshots: bool) -> list[tuple[State, str]]:
    if not home.database.exists() and has_snapshots:
        return [("broken", "It is missing. Run `kernelhouse rebuild`.")]
    if not home.database.exists():
        return [("off", "None yet. Run `kernelhouse run --sample`.")]
    if was_written_to(home):
        return [("broken", "Someone wrote to it. `kernelhouse rebuild` sets their copy aside.")]
    with open_home(home, warn_if_behind=False) as db:
        [runs] = db.sql("SELECT count(*) FROM runs").column()
        timings = overview.library_timings(db)
        held = f"{runs:,} runs" + (f", and {timings:,} library timings" if timings else "")
        return [("broken", fault) for fault in out_of_date(home, db)] or [("ok", held)]


def _setting(setting: Setting[Any], settings: Settings) -> tuple[State, str]:
    try:
        value = settings[setting]
    except KernelhouseError as error:
        return "broken", str(error).removeprefix(f"{setting.variable}: ")
    if value is None:
        return "off", setting.if_unset
    shown = public_setting(str(value))
    if setting.kind == "url" and not is_remote(value):
        return "broken", f"{shown} is not an HTTP URL. Correct it."
    if setting.kind == "location" and ":" not in value and not Path(value).expanduser().exists():
        return "broken", f"{shown} is neither a URL nor a usable path. Correct it."
    return "ok", "Set." if setting.secret else shown
