"""Fetching the tables that have changed, and the bundled slice of them."""

import tempfile
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from ...warehouse.model.snapshots import ArchivedFile, Recorder, Snapshot
from ..base.git import PartialMirror
from ..base.settings import Setting
from ..base.source import SAMPLE, FetchContext, FetchError, NotConfiguredError
from . import layout

REPOSITORY = "https://github.com/ai-dynamo/aiconfigurator"
REPO = Setting[str | None](
    "aiconfigurator_repo",
    "The git repository of NVIDIA's library timings: a URL or a path. Empty skips it.",
    REPOSITORY,
    "location",
    if_unset="Empty, so the library timings are skipped. Unset it to fetch them.",
    empty_skips=True,
)
REVISION = Setting("aiconfigurator_revision", "The branch, tag or commit of aiconfigurator to read.", "HEAD")
MAX_FILE_BYTES = 64 * 2**20
SAMPLED_COMMIT = "095f58a"
_READ_AT_ONCE = 50


def fetch(context: FetchContext) -> None:
    """Archive a revision's files. Those of earlier fetches are kept, even if upstream has dropped them."""
    if not (repository := context.settings[REPO]):
        raise NotConfiguredError(f"{REPO.variable} is empty. Unset it to fetch the library timings.")
    recorder, held = context.recorder, layout.held(context.earlier)
    # The commit is a file, not an option: other options would make staging read every part again.
    last = held.pop("commit", None)
    lost = _lost(context.earlier, held.values())
    with tempfile.TemporaryDirectory(dir=context.scratch) as folder:
        mirror = PartialMirror(repository, Path(folder))
        commit = mirror.resolve(context.settings[REVISION])
        if lost or not (last and last.text == commit and context.earlier[-1].complete):
            objects = mirror.files(commit)
            paths = layout.wanted(objects)
            if not any(path.endswith(layout.TABLE) for path in paths):
                raise FetchError(f"{mirror.url} has no timing tables at {commit[:12]}. Check the settings.")
            names = {full: f"{path}@{objects[full]}" for full, path in paths.items()}
            known = {entry.name for entry in held.values()} - lost
            changed = [full for full in paths if names[full] not in known]
            mirror.download([objects[full] for full in changed])
            for start in context.track(range(0, len(changed), _READ_AT_ONCE)):
                batch = changed[start : start + _READ_AT_ONCE]
                contents = mirror.read([objects[full] for full in batch], MAX_FILE_BYTES)
                for full, content in zip(batch, contents, strict=True):
                    if content is None:
                        recorder.errors.append(f"{full} is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
                        continue
                    url = f"{mirror.url}/blob/{commit}/{full}"
                    recorder.add(names[full], url, content, _part(paths[full]))
                    held.pop(layout.identity(paths[full]), None)
    for entry in held.values():
        recorder.keep(entry)
    recorder.add("commit", mirror.url, commit.encode())


def sample(recorder: Recorder) -> None:
    """Whole lines of the published grids, so that the sample's answers are those of the whole."""
    for file in sorted((SAMPLE / "aiconfigurator").iterdir()):
        path = file.name.replace("+", "/")
        recorder.add(path, f"{REPOSITORY}/blob/{SAMPLED_COMMIT}/{path}", file.read_bytes())


def _lost(earlier: Sequence[Snapshot], entries: Iterable[ArchivedFile]) -> set[str]:
    """The names of those that the archive no longer has. Fetching them again mends it."""
    if not earlier or not (blobs := earlier[-1].blobs):
        return set()
    last = next((snapshot for snapshot in reversed(earlier) if snapshot.complete), earlier[0])
    since = datetime.fromisoformat(last.fetched_at).replace(tzinfo=UTC).timestamp()
    return {entry.name for entry in entries if not blobs.still_has(entry, since)}


def _part(path: str) -> str:
    return path if path.endswith(layout.TABLE) else ""
