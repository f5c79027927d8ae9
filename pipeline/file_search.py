"""Finding the files to import, and the format of each."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..sources import registry
from ..sources.base.reading import Document, NotJsonError, UnreadableError, read_file
from ..sources.base.source import Format, ImportOptions
from ..warehouse.errors import InputError

UNKNOWN_FORMAT = "of no known format"


class Found(NamedTuple):
    format: Format
    document: Document


class PassedOver(NamedTuple):
    path: Path
    reason: str


class Unreadable(NamedTuple):
    message: str


def search(
    paths: Sequence[Path], options: ImportOptions, format_id: str | None, skip: Path
) -> Iterator[Found | PassedOver | Unreadable]:
    """Each file of `paths`, one at a time. A file named outright is `Found`, or raises `InputError`.

    In a folder, `format_id` applies only to files that some format claims. The folder `skip` is left out.
    """
    if format_id is not None and format_id not in registry.FORMATS:
        raise with_formats(f"There is no format {format_id!r}.")
    # `import runs/*` names the same tree as `import runs`.
    parents = {path.resolve().parent for path in paths}
    tree = parents.pop() if len(paths) > 1 and len(parents) == 1 else None
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        if path.is_dir():
            yield from (_in_folder(file, tree or path, options, format_id) for file in _files_in(path, skip))
        else:
            yield _named(path, format_id)


def with_formats(problem: str) -> InputError:
    lines = [f"{format.id}: {format.title}" for format in registry.FORMATS.values()]
    return InputError("\n  ".join([f"{problem} kernelhouse reads:", *lines]))


def _named(path: Path, format_id: str | None) -> Found:
    try:
        document = Document(path, read_file(path))
        if format_id and (error := document.json_error) and not isinstance(error, NotJsonError):
            _claiming(document)  # Refuses broken JSON, which would be archived only to be rejected.
        format = registry.FORMATS[format_id] if format_id else _only(_claiming(document), path)
    except NotJsonError as error:
        raise with_formats(f"{path} is {UNKNOWN_FORMAT}: {error}.") from None
    except (UnreadableError, OSError) as error:
        raise InputError(_cannot_read(path, error)) from None
    if format is None:
        raise with_formats(f"{path} is {UNKNOWN_FORMAT}.")
    if reason := format.pass_over(document):
        raise InputError(f"{path} has nothing to import: {reason}.")
    return Found(format, document)


def _in_folder(
    path: Path, root: Path, options: ImportOptions, format_id: str | None
) -> Found | PassedOver | Unreadable:
    try:
        document = Document(path, read_file(path), root)
        formats = _claiming(document)
    except (UnreadableError, OSError) as error:
        # A log or a model's weights beside the results is no failure; a broken JSON file is.
        if ".json" in path.name.lower():
            return Unreadable(_cannot_read(path, error))
        return PassedOver(path, UNKNOWN_FORMAT)
    format = registry.FORMATS[format_id] if format_id and formats else _only(formats, path)
    if format is None:
        return PassedOver(path, UNKNOWN_FORMAT)
    if reason := format.pass_over(document) or format.doubt(document, options):
        return PassedOver(path, reason)
    return Found(format, document)


def _claiming(document: Document) -> list[Format]:
    """The formats that claim a file. If none does and it is not JSON, raises why it is not."""
    formats = [format for format in registry.FORMATS.values() if format.claims(document)]
    if not formats and document.head_is_partial:
        document.read_past_head()
        return _claiming(document)
    if not formats and document.json_error:
        raise document.json_error
    return formats


def _only(formats: Sequence[Format], path: Path) -> Format | None:
    if len(formats) > 1:
        choices = " or ".join(f"--as {format.id}" for format in formats)
        raise InputError(f"{path} fits more than one format. Say which it is with {choices}.")
    return formats[0] if formats else None


def _cannot_read(path: Path, error: Exception) -> str:
    return f"{path} cannot be read: {getattr(error, 'strerror', error)}."


def _files_in(folder: Path, skip: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(f for f in folders if f[0] != "." and Path(parent, f).resolve() != skip.resolve())
        yield from (
            path for name in sorted(files) if name[0] != "." and (path := Path(parent, name)).is_file()
        )
