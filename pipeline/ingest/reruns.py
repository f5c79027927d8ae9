"""Timing a workload for the warehouse, and archiving its result file."""

import json
import logging
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...kernels.api import CgOptions, KernelBenchOptions, PycOptions, WorkloadOptions, start
from ...sources import registry
from ...sources.base.reading import Document
from ...warehouse import markup
from ...warehouse.errors import InputError, KernelhouseError
from ...warehouse.marts.reruns.verdicts import describe_verdicts
from ...warehouse.model.snapshots import Snapshot
from ...warehouse.storage.archive import Archive
from ...warehouse.storage.database import Database
from ...warehouse.storage.home import Home, waiting_lock

log = logging.getLogger(__name__)


WORKLOADS: dict[str, type[WorkloadOptions]] = {
    options.workload: options for options in (CgOptions, KernelBenchOptions, PycOptions)
}


@dataclass(frozen=True)
class Rerun:
    """The outcome of one campaign."""

    workload: str
    campaign: str
    host: str
    complete: bool
    """If false, nothing was archived, and the same options resume the campaign."""
    failures: list[str]
    summary: str
    """Plain text for a terminal."""
    snapshot: Snapshot | None
    """None if the campaign is unfinished, or was sent to a coordinator."""
    out: Path | None
    """The result file, if one was asked for."""
    document: dict[str, Any] = field(repr=False)
    """The content of the result file."""
    size: int
    """The result file's size in bytes."""
    verdicts: str | None = None
    """How the published runs compare, once a rerun of KernelBench or PyC is published."""


def options_for(workload: str | WorkloadOptions, given: Mapping[str, Any]) -> WorkloadOptions:
    """A workload's validated options, from its name or its options so far. Raises `OptionError`."""
    if not isinstance(workload, str):
        (options := replace(workload, **given)).validate()
        return options
    if workload not in WORKLOADS:
        raise InputError(f"There is no workload {workload!r}. Choose from {', '.join(WORKLOADS)}.")
    return WORKLOADS[workload].parse(given)


def time_here(home: Home, options: WorkloadOptions, refresh_id: str, out: Path | None = None) -> Rerun:
    """Time a campaign and archive it. The writer's lock is free while it times."""
    with home.writing():  # Refuses a folder that is not a home.
        home.reruns.mkdir(exist_ok=True)
    return time_campaign(options, home.reruns, lambda content: archive_result(home, content, refresh_id), out)


def time_campaign(
    options: WorkloadOptions, folder: Path, store: Callable[[bytes], Snapshot | None], out: Path | None = None
) -> Rerun:
    """Run or resume a campaign, and pass its result file to `store` once it is complete.

    Without `out`, the file waits in `folder` until `store` has returned. Raises what the harness raises.
    """
    with _timing_lock(folder):
        result = start(options, out=out, folder=folder, notify=_notify)
        content = result.path.read_bytes()
        snapshot = store(content) if result.complete else None
        if result.complete and out is None:
            result.path.unlink()
    campaign = result.document["campaign"]
    return Rerun(
        workload=options.workload,
        campaign=campaign["id"],
        host=campaign["host"],
        complete=result.complete,
        failures=result.failures,
        summary=result.summary,
        snapshot=snapshot,
        out=out,
        document=result.document,
        size=len(content),
    )


def archive_result(home: Home, content: bytes, refresh_id: str) -> Snapshot:
    """Archive a complete result file of any workload."""
    document = Document(Path("result.json"), content)
    if not (format := next((one for one in registry.FORMATS.values() if one.claims(document)), None)):
        raise KernelhouseError("A result file is of no format that this version reads. Upgrade kernelhouse.")
    source, campaign = registry.SOURCE_OF_FORMAT[format.id], json.loads(content)["campaign"]
    with home.writing():
        recorder = Archive(home.archive).record(source.name, "rerun", refresh_id, format=format.id)
        recorder.add("file", f"campaign {campaign['id']} on {campaign['host']}", content)
        return recorder.commit()


def verdicts(home: Home, campaign: str) -> str:
    """One line on how the published runs compare with a campaign that is in the warehouse."""
    with Database(home) as db:
        return describe_verdicts(db, campaign)


def _timing_lock(folder: Path) -> AbstractContextManager[object]:
    """Admit one campaign at a time, so that none disturbs another. Take it before the writer's lock."""
    return waiting_lock(folder / "timing.lock", "Another rerun is being timed")


def _notify(line: str) -> None:
    log.info("%s", markup.terminal(line))
