"""Finding problem files in a checkout, and the identity of their code. Nothing here executes them."""

import ast
import hashlib
import os
import re
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..harness.checkout import Checkout, read_source
from ..harness.errors import OptionError

FOLDER = "KernelBench"

# Level 4 downloads models from Hugging Face, so it runs only when it is named.
_NOT_BY_DEFAULT = 4
_LEVEL = re.compile(r"level([0-9]{1,3})")
_FILE = re.compile(r"([0-9]{1,9})_.{0,160}\.py")


@dataclass(frozen=True)
class Problem:
    level: int
    number: int
    file_name: str
    text: bytes

    @property
    def title(self) -> str:
        return f"{self.level}/{self.file_name.removesuffix('.py')}"


def find(checkout: Checkout, levels: Collection[int], chosen: Collection[tuple[int, int]]) -> list[Problem]:
    """The chosen problems, or else all of `levels`, in order of level and number."""
    files: dict[tuple[int, int], list[Path]] = {}
    for level, folder in _level_folders(checkout.folder, {*levels, *(level for level, _ in chosen)}):
        for path in sorted(folder.glob("*.py")):
            if (match := _FILE.fullmatch(path.name)) and path.name.isprintable():
                files.setdefault((level, int(match[1])), []).append(path)
    if not files:
        raise OptionError(
            "repo",
            f"{checkout.origin} has no problem files, such as {FOLDER}/level1/19_ReLU.py",
        )
    present = sorted({level for level, _ in files})
    if absent := [level for level in levels if level not in present]:
        known = ", ".join(map(str, present))
        raise OptionError("level", f"{checkout.origin} has no level {absent[0]}; choose from {known}")
    if missing := [f"{level}/{number}" for level, number in chosen if (level, number) not in files]:
        raise OptionError("problem", f"{checkout.origin} has no problem {missing[0]}")
    levels = levels or [level for level in present if level != _NOT_BY_DEFAULT] or present
    problems = []
    for level, number in sorted(set(chosen) or (key for key in files if key[0] in levels)):
        path, *others = files[level, number]
        if others:
            both = f"{path.name} and {others[0].name}"
            raise OptionError("repo", f"{both} are both problem {level}/{number}; renumber one")
        # We read it unconfined, so a link in a clone must not hand the code one of the user's files.
        if os.path.basename(os.path.realpath(path)) != path.name and not checkout.inside(str(path)):  # noqa: PTH119
            raise OptionError("repo", f"{path.name} is a link to another file outside it; copy that file in")
        problems.append(Problem(level, number, path.name, read_source(path, checkout.origin)))
    return problems


def _level_folders(root: Path, named: set[int]) -> Iterator[tuple[int, Path]]:
    for parent in (root / FOLDER, root):
        if found := [
            (int(m[1]), path) for path in parent.glob("level*") if (m := _LEVEL.fullmatch(path.name))
        ]:
            yield from found
            return
    # A folder of problem files is one level.
    match = _LEVEL.fullmatch(root.resolve().name)
    yield int(match[1]) if match else min(named, default=1), root


def code_digest(text: bytes) -> str:
    """The digest of a problem's code, comments and docstrings aside.

    The KernelBench source gives published timings the same digest, which is how the two are paired.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            text = ascii(_without_docstrings(ast.parse(text))).encode()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    return hashlib.sha256(text).hexdigest()[:16]


def _without_docstrings(node: Any) -> Any:
    """The tree as lists. Unlike `ast.dump`, this is the same on every Python version."""
    match node:
        case list():
            return [_without_docstrings(item) for item in node if not _is_docstring(item)]
        case ast.AST():
            fields = ((name, _without_docstrings(value)) for name, value in ast.iter_fields(node))
            return [type(node).__name__, *(field for field in fields if field[1] not in (None, []))]
    return node


def _is_docstring(node: Any) -> bool:
    match node:
        case ast.Expr(ast.Constant(str())):
            return True
    return False
