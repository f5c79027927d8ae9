"""Importing users' files, and withdrawing an import. Both need the writer's lock."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..sources import registry
from ..sources.base.reading import Document, NotJsonError, UnreadableError, read_file
from ..sources.base.settings import Settings
from ..sources.base.source import FetchContext, Format, ImportOptions
from ..warehouse.errors import InputError
from ..warehouse.markup import printable
from ..warehouse.model.snapshots import Snapshot
from ..warehouse.queries import lookup
from ..warehouse.storage.archive import Archive, in_force
from ..warehouse.storage.home import Home
from . import refresh

FORMATS = [format.title for format in registry.FORMATS.values()]
MAX_LABEL = 100


@dataclass(frozen=True)
class Imported:
    path: Path
    format: Format
    staged: refresh.Staged
    notes: Sequence[str]


@dataclass
class Import:
    files: list[Imported] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)
    """Files in a folder that are of no known format, or hold no results."""
    failures: list[str] = field(default_factory=list)


def import_paths(
    home: Home,
    paths: Sequence[Path],
    options: ImportOptions,
    settings: Settings,
    refresh_id: str,
    format_id: str | None = None,
) -> Import:
    """Archive and stage files and folders. If a file named outright is refused, nothing is imported."""
    for name in ("name", "host", "revision", "precision"):
        if (value := getattr(options, name)) is not None and not _is_label(value):
            raise InputError(f"--{name} must be valid text of 1 to {MAX_LABEL} characters.")
    archive, outcome, recorders = Archive(home.archive), Import(), []
    if format_id is not None and format_id not in registry.FORMATS:
        raise InputError(_unknown(f"There is no format {format_id!r}."))
    for format, document in _documents(paths, format_id, home, outcome):
        recorder = archive.record(
            registry.SOURCE_OF_FORMAT[format.id].name, "import", refresh_id, format=format.id
        )
        recorder.add("file", document.path.resolve().as_uri(), document.content)
        format.annotate(document, options, FetchContext(settings, recorder, home.cache))
        recorders.append((document.path, format, recorder))
    if not recorders:
        raise InputError(
            "\n".join(outcome.failures) or _unknown(f"{paths[0]} holds no file of a known format.")
        )

    earlier = _imports(archive.snapshots())
    batch = {recorder.entries[0].sha256 for *_, recorder in recorders}
    for path, format, recorder in recorders:
        draft = recorder.draft()
        copies = [snapshot for snapshot in earlier if snapshot.entries[0].sha256 == draft.entries[0].sha256]
        replaced = [copy for copy in copies if _labels(copy) == _labels(draft)]
        if replaced and _is_duplicate_import(replaced[-1], draft, earlier, batch):
            snapshot, notes = replaced[-1], ["Already imported, so nothing was added."]
        else:
            snapshot = recorder.commit()
            if replaced:
                archive.record(
                    snapshot.source, "withdraw", refresh_id, snapshots=[s.id for s in replaced]
                ).commit()
            earlier = [*(s for s in earlier if s not in replaced), snapshot]
            notes = [*snapshot.notes, *(f"It replaces the import {s.id} of the same file." for s in replaced)]
        notes += [
            f"The same file is also imported as {', '.join(filter(None, _labels(copy)))}. "
            f"If that was a mistake, withdraw {copy.id}."
            for copy in copies
            if copy not in replaced
        ]
        staged = refresh.stage(home, snapshot)
        outcome.files.append(Imported(path, format, staged, notes))
        if staged.reject_count and not staged.records:
            outcome.failures.append(f"No row of {path} could be read: {staged.rejects[0]['reason']}.")
    return outcome


def withdraw(home: Home, targets: Sequence[str], refresh_id: str) -> tuple[list[Snapshot], Snapshot]:
    """Take snapshots out of force by id, or imports by name or path. Returns them, and the withdrawal."""
    archive = Archive(home.archive)
    snapshots = archive.snapshots()
    imports = _imports(snapshots)
    chosen: dict[str, Snapshot] = {}
    for target in targets:
        uri = Path(target).resolve().as_uri()
        found = (
            [s for s in snapshots if len(target) >= 6 and s.id.startswith(target)]
            or [s for s in imports if s.options.get("name") == target]
            or [s for s in imports if target and f"{s.entries[0].url}/".startswith(f"{uri}/")]
        )
        if not found:
            lines = [
                f"{s.id}  {s.options.get('name', s.source)}  {s.entries[0].url}" for s in reversed(imports)
            ]
            lead = f"No import has the id, name or path {target!r}."
            raise lookup.candidates(
                f"{lead} These can be withdrawn:" if lines else f"{lead} There are none.", lines
            )
        chosen |= {snapshot.id: snapshot for snapshot in found}
    source = next(iter(chosen.values())).source
    withdrawal = archive.record(source, "withdraw", refresh_id, snapshots=sorted(chosen)).commit()
    return list(chosen.values()), withdrawal


def _imports(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    return [snapshot for snapshot in in_force(snapshots) if snapshot.mode in ("import", "rerun")]


def _is_label(text: str) -> bool:
    return 0 < len(text.strip()) <= MAX_LABEL and printable(text) == text


def _labels(snapshot: Snapshot) -> list[str | None]:
    """What tells two imports of one file apart. Its other options can only be corrections."""
    return [snapshot.options.get(key) for key in ("name", "host", "mode")]


def _options(snapshot: Snapshot) -> dict[str, Any]:
    """An import's options, with the id of its format even if it stored a title."""
    format = registry.format_of(snapshot)
    return {**snapshot.options, "format": format and format.id}


def _is_duplicate_import(
    old: Snapshot, draft: Snapshot, earlier: Sequence[Snapshot], batch: set[str]
) -> bool:
    """Whether `old` says all that `draft` would, and no other file has since taken its place."""
    overtaken = "name" in old.options and any(
        later.number > old.number
        and later.entries[0].sha256 not in batch
        and later.options.get("name") == old.options["name"]
        and _options(later) == _options(old)
        for later in earlier
    )
    return _options(old) == draft.options and len(old.entries) >= len(draft.entries) and not overtaken


def _documents(
    paths: Sequence[Path], format_id: str | None, home: Home, outcome: Import
) -> Iterator[tuple[Format, Document]]:
    for given in paths:
        if not given.exists():
            raise InputError(f"{given} does not exist. Check the path.")
        for path in _files_in(given, home) if given.is_dir() else [given]:
            try:
                document = Document(path, read_file(path))
                formats = [format for format in registry.FORMATS.values() if format.claims(document)]
                if format_id and (formats or path == given):
                    formats = [registry.FORMATS[format_id]]
                if not formats and document.json_error:
                    raise document.json_error
            except (UnreadableError, OSError) as error:
                failure = f"{path} cannot be read: {getattr(error, 'strerror', error)}."
                if path == given:
                    raise InputError(
                        _unknown(failure) if isinstance(error, NotJsonError) else failure
                    ) from None
                # A log or a model's weights beside the results is no failure; a broken JSON file is.
                if ".json" in path.name.lower():
                    outcome.failures.append(failure)
                    continue
                formats = []
            if len(formats) > 1:
                choices = " or ".join(f"--as {format.id}" for format in formats)
                raise InputError(f"{path} fits more than one format. Say which it is with {choices}.")
            reason = formats[0].pass_over(document) if formats else None
            if formats and not reason:
                yield formats[0], document
            elif path != given:
                outcome.passed_over.append(path)
            elif reason:
                raise InputError(f"{path} has nothing to import: {reason}.")
            else:
                raise InputError(_unknown(f"{path} is of no known format."))


def _files_in(folder: Path, home: Home) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(
            f for f in folders if f[0] != "." and Path(parent, f).resolve() != home.root.resolve()
        )
        yield from (
            path for name in sorted(files) if name[0] != "." and (path := Path(parent, name)).is_file()
        )


def _unknown(problem: str) -> str:
    return "\n  ".join(
        [
            f"{problem} kernelhouse reads:",
            *(f"{format.id}: {format.title}" for format in registry.FORMATS.values()),
        ]
    )
