"""Timing a workload for the warehouse, and archiving its result file."""

import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...kernels.harness.campaign import Result, start
from ...kernels.harness.errors import Interrupted
from ...kernels.harness.options import WorkloadOptions
from ...kernels.registry import WORKLOADS, Workload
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


@dataclass(frozen=True)
class Rerun(Result):
    """The outcome of one campaign. If it is not `complete`, nothing was archived."""

    workload: str
    campaign: str
    host: str
    snapshot: Snapshot | None
    """None if the campaign is unfinished, or was sent to a coordinator."""
    out: Path | None
    """The result file, if one was asked for. Otherwise the file at `path` is deleted once archived."""
    size: int
    """The result file's size in bytes."""
    verdicts: str | None = None
    """How the published runs compare, once a rerun of KernelBench or PyC is published."""


def workload_named(name: str) -> Workload:
    if name not in WORKLOADS:
        raise InputError(f"There is no workload {name!r}. Choose from {', '.join(WORKLOADS)}.")
    return WORKLOADS[name]


def options_for(workload: str | WorkloadOptions, given: Mapping[str, Any]) -> WorkloadOptions:
    """Validated options, from a workload's name or from options that `given` overrides."""
    if isinstance(workload, str):
        return workload_named(workload).options.parse(given)
    (options := replace(workload, **given)).validate()
    return options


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
    # One campaign at a time, so that none disturbs another. Take this lock before the writer's.
    with waiting_lock(folder / "timing.lock", "Another rerun is being timed"):
        try:
            result = start(options, out=out, folder=folder, notify=_notify)
        except Interrupted:
            log.info("Interrupted. Run the same command to do what is left.")
            raise
        content = result.path.read_bytes()
        snapshot = store(content) if result.complete else None
        if result.complete and out is None:
            result.path.unlink()
    campaign = result.document["campaign"]
    return Rerun(
        **vars(result),
        workload=options.workload,
        campaign=campaign["id"],
        host=campaign["host"],
        snapshot=snapshot,
        out=out,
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


def verdicts(home: Home, workload: str, campaign: str) -> str | None:
    """One line on how the published runs compare with a campaign, if its workload reruns them."""
    if workload not in WORKLOADS or not WORKLOADS[workload].checks_published_runs:
        return None
    with Database(home) as db:
        return describe_verdicts(db, campaign)


def _notify(line: str) -> None:
    log.info("%s", markup.terminal(line))
