"""Importing users' files. It needs the writer's lock; `api.import_files` takes it, and publishes."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...sources import registry
from ...sources.base import sniffing
from ...sources.base.reading import FileError, tidy
from ...sources.base.settings import Settings
from ...sources.base.source import FetchContext, Format, ImportOptions, flag
from ...warehouse.errors import InputError
from ...warehouse.markup import printable
from ...warehouse.model.snapshots import Snapshot
from ...warehouse.model.vocabulary import precision
from ...warehouse.queries.imports import import_notes
from ...warehouse.storage.archive import Archive, ArchiveRecorder
from ...warehouse.storage.database import Database
from ...warehouse.storage.home import Home
from . import fetch, file_search
from .withdrawals import imports_in_force, record_withdrawal

MAX_LABEL = 100
MAX_LEVEL = 999
_KERNELS = "level_*_problem_*_sample_*_kernel.py"


@dataclass(frozen=True)
class Imported:
    """One file of an import."""

    path: Path
    format: Format
    staged: fetch.Staged
    notes: Sequence[str]
    """What was inferred, and how it relates to earlier imports."""
    already_imported: bool = False
    replaces: Sequence[str] = ()
    """The ids of earlier imports of this file, now withdrawn."""

    @property
    def id(self) -> str:
        """The snapshot's id, which `withdraw` takes."""
        return self.staged.snapshot.id

    @property
    def name(self) -> str | None:
        return self.staged.snapshot.options.get("name")

    @property
    def options(self) -> dict[str, Any]:
        """The import's options as they were stored, whether given or inferred."""
        stored = self.staged.snapshot.options
        return {name: stored[name] for name in self.format.options if name in stored}

    @property
    def flags(self) -> str:
        """The options that read another file the same way, each after a space."""
        words = ["--as", self.format.id] if self.staged.snapshot.options.get("format_was_given") else []
        for name, value in self.options.items():
            if name not in ("name", "commit"):
                for one in value if isinstance(value, list | tuple) else [value]:
                    words += [flag(name), str(one)]
        return "".join(f" {shlex.quote(word)}" for word in words)

    @property
    def runs(self) -> int:
        return self.staged.records

    @property
    def rejected(self) -> int:
        return self.staged.reject_count

    def as_dict(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "format": self.format.id,
            "snapshot_id": self.id,
            "options": self.options,
            "runs": self.runs,
            "rejected": self.rejected,
            "already_imported": self.already_imported,
            "replaces": list(self.replaces),
            "notes": list(self.notes),
            "notices": self.staged.notices,
            "rejects": self.staged.rejects,
        }


@dataclass
class Import:
    """What one import did."""

    id: str = ""
    """Pass it to `withdraw` to remove all that this import added."""
    files: list[Imported] = field(default_factory=list)
    passed_over: dict[Path, str] = field(default_factory=dict)
    """Files in a folder that were not imported, each with the reason."""
    notes: list[str] = field(default_factory=list)
    """Remarks on the import as a whole, such as that an evaluation has no baseline."""
    failures: list[str] = field(default_factory=list)
    """Files that could not be read. The others were imported."""

    @property
    def runs(self) -> int:
        return sum(file.runs for file in self.files)

    def as_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "files": [file.as_dict() for file in self.files],
            "passed_over": [{"path": str(path), "reason": why} for path, why in self.passed_over.items()],
            "notes": self.notes,
            "failures": self.failures,
        }


def import_paths(
    home: Home,
    paths: Sequence[Path],
    options: ImportOptions,
    settings: Settings,
    refresh_id: str,
    format_id: str | None = None,
) -> Import:
    """Archive and stage files and folders. If a file that the user named is refused, nothing is imported."""
    _check_arguments(paths, options)
    archive, outcome, drafts = Archive(home.archive), Import(refresh_id[:12]), []
    given = asdict(options) | {"format": format_id}
    for path, root in file_search.files(paths, skip=home.root):
        try:
            format, document = file_search.identify(path, root, given)
            source = registry.SOURCE_OF_FORMAT[format.id]
            recorder = archive.record(source.name, "import", refresh_id, format=format.id)
            recorder.add("file", path.resolve().as_uri(), document.content)
            format.annotate(document, options, FetchContext(settings, recorder, home.cache))
            if options.host and "host" in recorder.options and not _was_given_host(recorder.draft()):
                recorder.options["host_was_given"] = True
            drafts.append((path, format, recorder))
            del document  # Or the last file's bytes would stay in memory while staging reads them again.
        except FileError as error:
            if root is None:
                raise
            if error.skip:
                outcome.passed_over[path] = error.reason
            else:
                outcome.failures.append(str(error))
    claims = [path for path, format, _ in drafts if format.id == "kernelbench-eval"]
    verdicts = {path.parent for path, format, _ in drafts if format.id == "evaluation"}
    unchecked = [path for path in (*claims, *outcome.passed_over) if path.parent not in verdicts]
    outcome.notes += _advice_to_evaluate(unchecked, options)
    if not drafts:
        raise _nothing_found(paths, outcome)
    for path, format, _ in drafts:
        for name in format.companions:
            outcome.passed_over.pop(path.with_name(name), None)

    earlier = imports_in_force(archive.snapshots())
    batch = {recorder.entries[0].sha256 for *_, recorder in drafts}
    for path, format, recorder in drafts:
        file = _commit(home, path, format, recorder, earlier, batch)
        earlier = [snapshot for snapshot in earlier if snapshot.id not in file.replaces]
        if not file.already_imported:
            earlier.append(file.staged.snapshot)
        outcome.files.append(file)
        if file.staged.failure and file.already_imported:  # Publishing reports only a new failure.
            outcome.failures.append(f"{file.staged.failure} To read it again, run `kernelhouse rebuild`.")
        elif file.rejected and not file.runs:
            outcome.failures.append(f"No row of {path} could be read: {file.staged.rejects[0]['reason']}.")
    used = {option for file in outcome.files for option in file.format.options}
    outcome.notes += [
        f"{flag(name)} was ignored, as no file's format uses it."
        for name, value in asdict(options).items()
        if value is not None and name not in used
    ]
    return outcome


def add_published_notes(home: Home, outcome: Import) -> None:
    """Add what only the published warehouse can say, such as that an evaluation has no baseline."""
    with Database(home) as db:
        outcome.notes += import_notes(db, [file.name for file in outcome.files if file.name])


def _advice_to_evaluate(files: Sequence[Path], options: ImportOptions) -> list[str]:
    """A note if generated kernels lie beside these files."""
    folders = [str(f) for f in dict.fromkeys(file.parent for file in files) if any(f.glob(_KERNELS))]
    if not folders:
        return []
    setup = {
        "--revision": options.revision,
        "--precision": options.precision and precision(options.precision),
    }
    flags = [word for name, value in setup.items() if value for word in (name, value)]
    command = f"kernelhouse evaluate {shlex.join([*folders, *flags])}"
    return [f"An import does not check the kernels in a run folder. `{command}` runs, checks and times them."]


def _check_arguments(paths: Sequence[Path], options: ImportOptions) -> None:
    if not paths:
        raise InputError("There is nothing to import. Name a file or a folder.")
    for name, value in asdict(options).items():
        if name == "level":
            if value is not None and not (type(value) is int and 1 <= value <= MAX_LEVEL):
                raise InputError(f"--level must be a whole number from 1 to {MAX_LEVEL}, not {value!r}.")
        elif value is not None and not all(map(_is_label, value if name == "axis_columns" else [value])):
            raise InputError(f"{flag(name)} must be valid text of 1 to {MAX_LABEL} characters.")


def _is_label(text: object) -> bool:
    return isinstance(text, str) and 0 < len(text.strip()) <= MAX_LABEL and printable(text) == text


def _nothing_found(paths: Sequence[Path], outcome: Import) -> InputError:
    if outcome.failures:
        return InputError("\n".join(outcome.failures))
    if outcome.notes:
        return InputError(" ".join(["There are no results to import.", *outcome.notes]))
    for path, reason in outcome.passed_over.items():
        if reason != sniffing.UNKNOWN_FORMAT:
            return InputError(f"There is nothing to import. {path} was passed over: {reason}.")
    return sniffing.with_formats(f"{paths[0]} holds no file of a known format.", registry.FORMATS)


def _commit(
    home: Home,
    path: Path,
    format: Format,
    recorder: ArchiveRecorder,
    earlier: Sequence[Snapshot],
    batch: set[str],
) -> Imported:
    """Archive one file, unless it was imported already, and stage it."""
    draft = recorder.draft()
    copies = [snapshot for snapshot in earlier if snapshot.entries[0].sha256 == draft.entries[0].sha256]
    same = [copy for copy in copies if _labels(copy) == _labels(draft) or _names_host(draft, copy)]
    others = [copy for copy in copies if copy not in same]
    already_imported = bool(same) and _is_duplicate_import(same[-1], draft, earlier, batch)
    snapshot = same.pop() if already_imported else recorder.commit()
    # Do this for a duplicate too: the earlier import may have been killed before this step.
    if same:
        record_withdrawal(Archive(home.archive), same, draft.refresh)
    notes = [
        *(["Already imported, so nothing was added."] if already_imported else snapshot.notes),
        *(f"It replaces the import {old.id} of the same file." for old in same),
        *([_also_imported(others)] if others else []),
    ]
    staged = fetch.stage(home, snapshot)
    return Imported(path, format, staged, notes, already_imported, replaces=[old.id for old in same])


def _also_imported(copies: Sequence[Snapshot]) -> str:
    last = copies[-1]
    labels = ", ".join(dict.fromkeys(filter(None, _labels(last)))) or last.source
    more = f", and under {len(copies) - 1} more name{'s' * (len(copies) > 2)}" if copies[1:] else ""
    return f"The same file is also imported as {labels}{more}. If that was a mistake, withdraw {last.id}."


def _labels(snapshot: Snapshot) -> list[str | None]:
    """Two imports of one file coexist if these differ. Otherwise the later replaces the earlier."""
    return [snapshot.options.get(key) for key in ("name", "host", "mode", "commit")]


def _names_host(new: Snapshot, old: Snapshot) -> bool:
    """True if `new` repeats an import that had no --host, to give it one."""
    moved = replace(old, options={**old.options, "host": new.options.get("host")})
    is_repeat = old.entries[0].url == new.entries[0].url and _labels(moved) == _labels(new)
    return is_repeat and _was_given_host(new) and not _was_given_host(old)


def _was_given_host(snapshot: Snapshot) -> bool:
    """True if the host came from --host. `host_was_given` is stored only if it equals the default."""
    if snapshot.options.get("host_was_given"):
        return True
    folder = tidy(printable(Path(unquote(snapshot.entries[0].url)).parent.name))
    of_a_tree = any("taken to share the host" in note for note in snapshot.notes)
    return snapshot.options.get("host") not in (None, folder) and not of_a_tree


def _options(snapshot: Snapshot) -> dict[str, Any]:
    """An import's options, with the id of its format even if it stored a title."""
    format = registry.format_of(snapshot)
    return {**snapshot.options, "format": format and format.id}


def _is_duplicate_import(
    old: Snapshot, draft: Snapshot, earlier: Sequence[Snapshot], batch: set[str]
) -> bool:
    """True if the file was imported with the same options, and no other file has since taken its place."""
    if _options(old) != draft.options or len(old.entries) < len(draft.entries):
        return False
    return "name" not in old.options or not any(
        later.number > old.number
        and later.entries[0].sha256 not in batch
        and _labels(later) == _labels(old)
        and _options(later) == draft.options
        for later in earlier
    )
