"""Fetching a source into the archive, and staging a snapshot. Each needs the writer's lock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from ... import sources
from ...sources import aiconfigurator, registry
from ...sources.base.settings import Settings
from ...sources.base.source import FetchContext, FetchError, NotConfiguredError, Source
from ...warehouse.model.snapshots import Snapshot
from ...warehouse.storage.archive import Archive, in_force
from ...warehouse.storage.durable import code_digest
from ...warehouse.storage.home import Home
from ...warehouse.storage.staging import REPEATED_MODES, Staging, series_name
from . import library

RESUME_WITHIN = timedelta(hours=6)


@dataclass(frozen=True)
class Staged:
    """The outcome of normalizing one snapshot."""

    snapshot: Snapshot
    records: int
    rejects: list[dict[str, Any]]
    reject_count: int
    notices: list[dict[str, Any]]
    preview: list[dict[str, Any]]
    failure: str | None = None
    """Why it could not be read at all."""


def fetch(home: Home, source: Source, settings: Settings, refresh: str) -> Snapshot:
    """Fetch a source into the archive. On a failure, keep what was fetched and set the `errors`."""
    if source.fetch is None:
        raise NotConfiguredError("It has nothing to fetch; its results are imported.")
    archive = Archive(home.archive)
    recorder = archive.record(source.name, "fetch", refresh)
    earlier = [s for s in in_force(archive.snapshots()) if (s.source, s.mode) == (source.name, "fetch")]
    track = partial(_track, description=source.name)
    context = FetchContext(
        settings, recorder, home.cache, _interrupted(earlier), track, earlier, home.scratch
    )
    try:
        source.fetch(context)
    except FetchError as error:
        recorder.errors.append(str(error))
    except NotConfiguredError:
        raise
    except Exception as error:
        # Recorded too, or `doctor` and `snapshots` would show the fetch before as the last.
        recorder.errors.append(f"The fetch failed with {type(error).__name__}.")
        recorder.commit()
        raise
    return recorder.commit()


def add_sample(home: Home, source: Source, refresh: str) -> Snapshot:
    if source.sample is None:
        raise NotConfiguredError("It has no sample; run without --sample to fetch it.")
    archive = Archive(home.archive)
    recorder = archive.record(source.name, "sample", refresh)
    source.sample(recorder)
    return recorder.commit()


def stage(home: Home, snapshot: Snapshot) -> Staged:
    """Normalize a snapshot, unless that is done, and say what it holds."""
    name = series_name(snapshot)
    related = Archive(home.archive).snapshots() if snapshot.mode in REPEATED_MODES else [snapshot]
    if not (name and (series := staging(home).stage(related, only=name).get(name))):
        return Staged(snapshot, 0, [], 0, [], [])
    found = series.first_rows(snapshot, {"runs": 5, "rejects": 20, "notices": 20})
    (records, preview), (reject_count, rejects), (_, notices) = found.values()
    if snapshot.source == aiconfigurator.SOURCE.name:
        records = library.row_count(home, related)
    return Staged(
        snapshot, records, rejects, reject_count, notices, preview, series.failures.get(snapshot.id)
    )


def staging(home: Home) -> Staging:
    return Staging(home, registry.normalize, code_digest(sources.__path__[0]))


def _interrupted(fetches: Sequence[Snapshot]) -> Snapshot | None:
    """The fetch to resume: the largest recent one that failed since the last complete one."""
    since = (datetime.now(UTC) - RESUME_WITHIN).replace(tzinfo=None).isoformat()
    failed: list[Snapshot] = []
    for snapshot in fetches:
        failed = [] if snapshot.complete else [*failed, snapshot]
    recent = [snapshot for snapshot in failed if snapshot.fetched_at > since]
    return max(reversed(recent), key=lambda snapshot: len(snapshot.entries), default=None)


def _track(items: Sequence[Any], description: str) -> Iterable[Any]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, description, console=console, transient=True, disable=not console.is_terminal)
