"""The steps of a refresh as plain functions. Each needs the writer's lock, `Home.writing()`."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from ..sources import registry
from ..sources.base.settings import Settings
from ..sources.base.source import FetchContext, FetchError, NotConfiguredError, Source
from ..warehouse.build.builder import build
from ..warehouse.model.snapshots import Snapshot
from ..warehouse.storage import staging
from ..warehouse.storage.archive import Archive, in_force
from ..warehouse.storage.home import Home

log = logging.getLogger(__name__)

RESUME_WITHIN = timedelta(hours=6)


@dataclass(frozen=True)
class Staged:
    """What one snapshot's normalizing gave."""

    snapshot: Snapshot
    records: int
    rejects: list[dict[str, Any]]
    reject_count: int
    notices: list[dict[str, Any]]
    preview: list[dict[str, Any]]


def fetch(home: Home, source: Source, settings: Settings, refresh: str) -> Snapshot:
    """Archive what can be had of a source. A failure is in the snapshot's `errors`."""
    if source.fetch is None:
        raise NotConfiguredError("It has nothing to fetch; its results are imported.")
    archive = Archive(home.archive)
    recorder = archive.record(source.name, "fetch", refresh)
    context = FetchContext(
        settings, recorder, home.cache, _interrupted(archive, source), lambda s: _track(s, source.name)
    )
    try:
        source.fetch(context)
    except FetchError as error:
        recorder.errors.append(str(error))
    return recorder.commit()


def add_sample(home: Home, source: Source, refresh: str) -> Snapshot:
    if source.sample is None:
        raise NotConfiguredError("It has no sample; run without --sample to fetch it.")
    archive = Archive(home.archive)
    recorder = archive.record(source.name, "sample", refresh)
    source.sample(recorder)
    return recorder.commit()


def stage(home: Home, snapshot: Snapshot) -> Staged:
    folder = _staging(home).stage(snapshot)
    return Staged(
        snapshot,
        records=staging.count(folder, "runs"),
        rejects=staging.head(folder, "rejects", 20),
        reject_count=staging.count(folder, "rejects"),
        notices=staging.head(folder, "notices", 20),
        preview=staging.head(folder, "runs", 5),
    )


def publish(home: Home, *, ignore_cache: bool = False) -> None:
    """Build the warehouse from the whole archive, and put it in place."""
    archive, cache = Archive(home.archive), _staging(home)
    archive.recover()
    if ignore_cache:
        cache.prune()
    snapshots = archive.snapshots()
    staged = {snapshot.id: cache.stage(snapshot) for snapshot in in_force(snapshots)}
    cache.prune(keep=set(staged.values()))
    build(home, snapshots, staged)


def _staging(home: Home) -> staging.Staging:
    return staging.Staging(home, registry.normalize, registry.parser_version())


def _interrupted(archive: Archive, source: Source) -> Snapshot | None:
    """The fullest of the recent fetches that failed since the last complete one."""
    since = (datetime.now(UTC) - RESUME_WITHIN).replace(tzinfo=None).isoformat()
    failed: list[Snapshot] = []
    for snapshot in in_force(archive.snapshots()):
        if (snapshot.source, snapshot.mode) == (source.name, "fetch"):
            failed = [] if snapshot.complete else [*failed, snapshot]
    recent = [snapshot for snapshot in failed if snapshot.fetched_at > since]
    return max(reversed(recent), key=lambda snapshot: len(snapshot.entries), default=None)


def _track(items: Sequence[Any], description: str) -> Iterable[Any]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, description, console=console, transient=True, disable=not console.is_terminal)
