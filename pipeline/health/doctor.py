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
from ...warehouse.storage.archive import Archive
from ...warehouse.storage.home import Home
from ..ingest.upgrade import open_home
from .verify import out_of_date

_LEAST_FREE_BYTES = 2**30


class Diagnosis(NamedTuple):
    subject: str
    state: Literal["ok", "off", "broken"]
    """`off` is something optional that is not set up."""
    detail: str


def examine(home: Home) -> Iterator[Diagnosis]:
    yield from _storage(home)
    yield from (_setting(setting, Settings()) for setting in SETTINGS)
    git = shutil.which("git")
    yield Diagnosis("git", "ok" if git else "broken", git or "Not found. Install it to read KernelBench.")
    yield _sandbox()
    reason = cuda.unavailable()
    yield Diagnosis(
        "CUDA reruns", "off" if reason else "ok", f"{reason}." if reason else cuda.environment()["name"]
    )
    for subject, module, extra in (("PyTorch peers", "torch", "torch"), ("fleet", "dagster_celery", "fleet")):
        found = find_spec(module)
        yield Diagnosis(
            subject, "ok" if found else "off", "Installed." if found else f"Install the extra [{extra}]."
        )


def _sandbox() -> Diagnosis:
    if reason := sandbox.unavailable():
        return Diagnosis(
            "sandbox", "off", f"`rerun` refuses to start without --no-sandbox, because {reason}."
        )
    detail = f"Fetched code runs confined, by Landlock (ABI {sandbox.landlock_abi()}) and seccomp."
    return Diagnosis("sandbox", "ok", detail)


def _storage(home: Home) -> Iterator[Diagnosis]:
    existing = next(path for path in (home.root, *home.root.parents) if path.exists())
    free = shutil.disk_usage(existing).free
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        yield Diagnosis(
            "home", "broken", f"{existing} is not a folder you can write to. Set KERNELHOUSE_HOME."
        )
    elif free < _LEAST_FREE_BYTES:
        yield Diagnosis("home", "broken", f"{home.root} has only {free >> 20} MiB free. Make room.")
    else:
        yield Diagnosis("home", "ok", f"{home.root} ({free >> 30} GiB free)")
    try:
        home.require_usable_path()
        snapshots = Archive(home.archive).snapshots()
        fetches = {snapshot.source: snapshot for snapshot in snapshots if snapshot.mode == "fetch"}
        for source, last in sorted(fetches.items()):
            outcome = "complete" if last.complete else f"failed: {last.errors[-1]}"
            yield Diagnosis(
                f"last fetch of {source}",
                "ok" if last.complete else "broken",
                f"{last.fetched_at[:16]} UTC, {outcome}",
            )
        if not home.database.exists() and snapshots:
            yield Diagnosis("warehouse", "broken", "It is missing. Run `kernelhouse rebuild`.")
        elif not home.database.exists():
            yield Diagnosis("warehouse", "off", "None yet. Run `kernelhouse run --sample`.")
        elif was_written_to(home):
            yield Diagnosis(
                "warehouse", "broken", "Someone wrote to it. `kernelhouse rebuild` sets their copy aside."
            )
        else:
            with open_home(home, warn_if_behind=False) as db:
                faults = [Diagnosis("warehouse", "broken", fault) for fault in out_of_date(home, db)]
                [runs] = db.sql("SELECT count(*) FROM runs").column()
            yield from faults or [Diagnosis("warehouse", "ok", f"{runs:,} runs")]
    except KernelhouseError as error:
        yield Diagnosis("warehouse", "broken", str(error))


def _setting(setting: Setting[Any], settings: Settings) -> Diagnosis:
    try:
        value = settings[setting]
    except KernelhouseError as error:
        return Diagnosis(setting.variable, "broken", str(error).removeprefix(f"{setting.variable}: "))
    if value is None:
        return Diagnosis(setting.variable, "off", setting.if_unset)
    shown = public_setting(str(value))
    if setting.kind == "url" and not is_remote(value):
        return Diagnosis(setting.variable, "broken", f"{shown} is not an HTTP URL. Correct it.")
    if setting.kind == "location" and ":" not in value and not Path(value).expanduser().exists():
        return Diagnosis(
            setting.variable, "broken", f"{shown} is neither a URL nor a usable path. Correct it."
        )
    return Diagnosis(setting.variable, "ok", "Set." if setting.secret else shown)
