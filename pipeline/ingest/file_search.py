"""Finding the files to import, and the format of each."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...sources import registry
from ...sources.base import sniffing
from ...sources.base.reading import Document, FileError, UnreadableError, read_file
from ...sources.base.source import Format
from ...warehouse.errors import InputError


def files(paths: Sequence[Path], skip: Path) -> Iterator[tuple[Path, Path | None]]:
    """Each file, with the folder that it was found in: None if the user named it. `skip` is left out."""
    # `import runs/*` names the same tree as `import runs`.
    parents = {path.resolve().parent for path in paths}
    tree = parents.pop() if len(paths) > 1 and len(parents) == 1 else None
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        if path.is_dir():
            yield from ((file, tree or path) for file in _files_in(path, skip))
        else:
            yield path, None


def identify(path: Path, root: Path | None, options: Mapping[str, Any]) -> tuple[Format, Document]:
    """Read a file and choose its format. Raises `FileError` if it has nothing to import."""
    try:
        document = Document(path, read_file(path), root)
    except (UnreadableError, OSError) as error:
        if root and ".json" not in path.name.lower():
            raise FileError(path, sniffing.UNKNOWN_FORMAT, skip=True) from None
        raise FileError(path, error) from None
    format = sniffing.choose(document, registry.FORMATS, options)
    if reason := format.pass_over(document):
        if root:
            raise FileError(path, reason, skip=True)
        raise InputError(f"{path} has nothing to import: {reason}.")
    return format, document


def _files_in(folder: Path, skip: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in folders if f[0] != "." and Path(parent, f).resolve() != skip.resolve())
        yield from (
            path for name in sorted(names) if name[0] != "." and (path := Path(parent, name)).is_file()
        )
