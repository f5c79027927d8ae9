"""A digest of a source's code. It is in the staging cache's key, so an edit invalidates the cache."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from ...warehouse import model

_SOURCES = Path(__file__).parent.parent
_PACKAGE = __name__.removesuffix(".base.code_digests")
_FROM_IMPORT = re.compile(r"^\s*from ([\w.]+) import (\([^)]*\)|.+)", re.MULTILINE)


def package_of(module: str) -> str:
    """The folder or module directly under `sources/` that holds `module`."""
    return module.removeprefix(f"{_PACKAGE}.").partition(".")[0]


@cache
def code_digest(packages: frozenset[str]) -> str:
    """A digest of these source packages, those that they import, `base` and the warehouse's model."""
    needed, waiting = set(), [*packages, "base"]
    while waiting:
        if (package := waiting.pop()) not in needed:
            needed.add(package)
            waiting += _imported_by(package)
    files = [file for package in sorted(needed) for file in _files(package)]
    files += sorted(Path(model.__path__[0]).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _files(package: str) -> list[Path]:
    return sorted([*_SOURCES.glob(f"{package}.py"), *(_SOURCES / package).rglob("*.py")])


def _imported_by(package: str) -> Iterable[str]:
    for file in _files(package):
        parent = ".".join([_PACKAGE, *file.relative_to(_SOURCES).parent.parts])
        for origin, names in _FROM_IMPORT.findall(file.read_text(encoding="utf-8")):
            if (module := resolve_name(origin, parent)) == _PACKAGE:
                yield from re.findall(r"\w+", names)
            elif module.startswith(f"{_PACKAGE}."):
                yield package_of(module)
