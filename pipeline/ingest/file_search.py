"""Finding the files to import, and the format of each."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from ...sources import registry
from ...sources.base.reading import Document, NotJsonError, UnreadableError, read_file
from ...sources.base.source import Format, ImportOptions
from ...sources.timings.readers import OTHER_TABLES
from ...warehouse.errors import InputError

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
    given = asdict(options) | {"format": format_id}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        if path.is_dir():
            yield from (_in_folder(file, tree or path, given) for file in _files_in(path, skip))
        else:
            yield _named(path, given)


def with_formats(problem: str) -> InputError:
    lines = [f"{format.id}: {format.title}" for format in registry.FORMATS.values()]
    return InputError("\n  ".join([f"{problem} kernelhouse reads:", *lines]))


def _named(path: Path, options: Mapping[str, Any]) -> Found:
    format_id = options["format"]
    try:
        document = Document(path, read_file(path))
        if format_id and (error := document.json_error) and not isinstance(error, NotJsonError):
            _claiming(document, options)  # Refuses broken JSON, which would be archived only to be rejected.
        formats = [registry.FORMATS[format_id]] if format_id else _claiming(document, options)
    except NotJsonError as error:
        if column := options["time_column"]:
            raise InputError(f"{path} has no column {column}. Check --time-column.") from None
        raise with_formats(f"{path} is {UNKNOWN_FORMAT}: {error}. {OTHER_TABLES}") from None
    except (UnreadableError, OSError) as error:
        raise InputError(_cannot_read(path, error)) from None
    if not formats:
        raise with_formats(f"{path} is {UNKNOWN_FORMAT}.")
    if len(formats) > 1:
        raise InputError(f"{path} {_fits_several(formats)}.")
    if reason := formats[0].pass_over(document):
        raise InputError(f"{path} has nothing to import: {reason}.")
    return Found(formats[0], document)


def _in_folder(path: Path, root: Path, options: Mapping[str, Any]) -> Found | PassedOver | Unreadable:
    try:
        document = Document(path, read_file(path), root)
        formats = _claiming(document, options)
    except (UnreadableError, OSError) as error:
        # A log or a model's weights beside the results is no failure; a broken JSON file is.
        if ".json" in path.name.lower():
            return Unreadable(_cannot_read(path, error))
        return PassedOver(path, UNKNOWN_FORMAT)
    if not formats:
        return PassedOver(path, UNKNOWN_FORMAT)
    if len(formats) > 1 and not options["format"]:
        return PassedOver(path, f"it {_fits_several(formats)}")
    format = registry.FORMATS[options["format"]] if options["format"] else formats[0]
    if reason := format.pass_over(document):
        return PassedOver(path, reason)
    return Found(format, document)


def _claiming(document: Document, options: Mapping[str, Any]) -> list[Format]:
    """The formats that claim a file. If none does and it is not JSON, raises why it is not."""
    formats = [format for format in registry.FORMATS.values() if format.is_asked_for(document, options)]
    formats = formats or [format for format in registry.FORMATS.values() if format.claims(document)]
    if not formats and document.head_is_partial:
        document.read_past_head()
        return _claiming(document, options)
    if not formats and document.json_error:
        raise document.json_error
    return formats


def _fits_several(formats: Sequence[Format]) -> str:
    choices = " or ".join(f"--as {format.id}" for format in formats)
    return f"fits more than one format. Say which it is with {choices}"


def _cannot_read(path: Path, error: Exception) -> str:
    return f"{path} cannot be read: {getattr(error, 'strerror', error)}."


def _files_in(folder: Path, skip: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(f for f in folders if f[0] != "." and Path(parent, f).resolve() != skip.resolve())
        yield from (
            path for name in sorted(files) if name[0] != "." and (path := Path(parent, name)).is_file()
        )
