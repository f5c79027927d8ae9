"""Finding candidates' files, and the run that each belongs to. Nothing here executes them."""

import ast
import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import decode_source
from itertools import count
from pathlib import Path

from ..harness.checkout import MAX_FILE_BYTES
from ..harness.errors import OptionError, one_line
from ..harness.workload import Record
from . import claims

Remark = Callable[[str], object]

_NAMED = re.compile(r"level_(\d{1,3})_problem_(\d{1,9})_sample_(\d{1,9})_kernel\.py")
_ONLY_A_LEVEL = re.compile(r"(level|lvl)[ _-]?\d{1,2}|l[1-3]", re.IGNORECASE)
_LISTED = 10


@dataclass(frozen=True)
class Candidate:
    file: str  # its name, with as many of its folders as tell it from the others
    name: str  # of the run
    problem: tuple[int, int] | None  # its level and number; None beside a user's own reference
    sample: int
    source: str
    claim: Record | None

    @property
    def code(self) -> str:
        """What is executed. A file without the class may be any script, so it fails as an empty one does."""
        if "ModelNew" in self.source:
            return self.source
        try:
            with warnings.catch_warnings(action="ignore"), suppress(ValueError, RecursionError, MemoryError):
                ast.parse(self.source)
        except SyntaxError:  # None of it can run, and its verdict names the line.
            return self.source
        return ""


def find(
    paths: Sequence[Path],
    problem: tuple[int, int] | None,
    reference: Path | None,
    name: str | None,
    remark: Remark = lambda _: None,
) -> list[Candidate]:
    """The candidates in these files and folders, by problem. A `problem` picks a folder's files for it.

    `remark` is told of the kernels and claims that are left out.
    """
    files = list(dict.fromkeys(file for path in paths for file in _files(path, problem, reference, remark)))
    # As in `evaluate *.py --reference op.py`.
    files = [f for f in files if not _is_same(f, reference) or "ModelNew" in read(f, "paths")] or files
    runs, found, unnumbered = _run_names(files), [], Counter[str]()
    claims_of = cache(lambda folder: claims.read(folder, _levels(folder), remark))
    for file, label in zip(files, _labels(files), strict=True):
        match = _NAMED.fullmatch(file.name)
        is_alone = len(files) == 1 and not match and not any(map(os.path.isdir, paths))
        run = one_line(name or (file.stem if is_alone else runs[file.parent]))
        if not (match or problem or reference):
            raise OptionError(
                "problem", f"{file.name} names no problem; give one, such as 1/19, or --reference"
            )
        own = (int(match[1]), int(match[2])) if match else None
        ids = None if reference else problem or own
        sample = int(match[3]) if match else unnumbered[run]
        unnumbered[run] += not match
        claim = claims_of(file.parent).get((*ids, sample)) if ids and ids == own else None
        found.append(Candidate(label, run, ids, sample, read(file, "paths"), claim))
    return list(_renumbered(sorted(found, key=lambda c: (c.problem or (), c.name, c.sample))))


def read(file: Path, option: str) -> str:
    """A Python file's text, decoded as Python would."""
    try:
        # The text goes to confined code and into the result file, so a link must not lead to any other file.
        if file.is_symlink() and file.resolve(strict=True).suffix != ".py":
            raise OptionError(option, f"{file} is a link to a file that is not Python; copy the kernel in")
        if not file.is_file():
            raise OptionError(option, f"{file} is not a file")
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise OptionError(option, f"{file} is over {MAX_FILE_BYTES >> 20} MiB; leave it out")
        return decode_source(content)
    except (OSError, RuntimeError) as error:
        hint = "it is a link to nothing; copy the kernel in" if file.is_symlink() else error
        raise OptionError(option, f"{file} cannot be read: {hint}") from error
    except (SyntaxError, UnicodeError):
        raise OptionError(option, f"{file} is not UTF-8 text; save it as that") from None


def _files(path: Path, problem: tuple[int, int] | None, reference: Path | None, remark: Remark) -> list[Path]:
    path = Path(os.path.abspath(path))  # noqa: PTH100  (`resolve` would lose a link's name)
    if not os.path.lexists(path):
        raise OptionError("paths", f"{path} does not exist")
    if not path.is_dir():
        return [path]
    visible = sorted(f for f in path.rglob("*") if not re.search(r"(^|/)\.", str(f.relative_to(path))))
    scripts = [
        f for f in visible if f.suffix == ".py" and f.name != "__init__.py" and not _is_same(f, reference)
    ]
    named = {file: match for file in scripts if (match := _NAMED.fullmatch(file.name))}
    files = [file for file, match in named.items() if problem in (None, (int(match[1]), int(match[2])))]
    if not named and (problem or reference):
        # One that lacks the class is a failed sample. Leaving it out would raise the score.
        here = [file for file in scripts if file.parent == path]
        files = here if any("ModelNew" in read(file, "paths") for file in here) else []
    linked = [f for f in visible if f.is_symlink() and f.is_dir()]
    if left := sorted({*scripts, *linked} - {*named, *files}):
        shown = ", ".join(str(file.relative_to(path)) for file in left[:_LISTED])
        more = f" and {len(left) - _LISTED} more" * (len(left) > _LISTED)
        remark(f"Passed over in {path}: {shown}{more}. To evaluate one, name it.")
    if not files:
        level, number = problem or (1, 19)
        example = f"level_{level}_problem_{number}_sample_0_kernel.py"
        remedy = "" if named or problem or reference else "; for other names, give --problem or --reference"
        raise OptionError(
            "paths", f"{path} has no candidate, such as {example} with a class ModelNew{remedy}"
        )
    return files


def _is_same(file: Path, other: Path | None) -> bool:
    return other is not None and os.path.realpath(file) == os.path.realpath(other)


def _levels(folder: Path) -> set[int]:
    return {int(match[1]) for file in folder.glob("*.py") if (match := _NAMED.fullmatch(file.name))}


def _run_names(files: Sequence[Path]) -> dict[Path, str]:
    """Each folder's run. `gpt/level1` and `level2/gpt` are both `gpt`; `a/out` and `b/out` are two runs."""
    runs = {
        folder: tuple(part for part in folder.parts[1:] if not _ONLY_A_LEVEL.fullmatch(part)) or ("run",)
        for folder in {file.parent for file in files}
    }
    distinct = set(runs.values())
    depths = {last: _telling_depth([run for run in distinct if run[-1] == last]) for *_, last in distinct}
    return {folder: "/".join(run[-depths[run[-1]] :]) for folder, run in runs.items()}


def _labels(files: Sequence[Path]) -> list[str]:
    """A label goes into exports, so it has no more of the path than tells the folders apart."""
    folders = list({file.parent.parts for file in files})
    depth = 1 + (_telling_depth(folders) if len(folders) > 1 else 0)
    shared = len(Path(os.path.commonpath([file.parent for file in files])).parts)
    labels = ("/".join(file.parts[shared:][-depth:]) for file in files)
    return [label if label.isprintable() else ascii(label) for label in labels]


def _telling_depth(paths: Sequence[tuple[str, ...]]) -> int:
    """How many of their last parts tell these distinct paths apart."""
    return next(depth for depth in count(1) if len({path[-depth:] for path in paths}) == len(paths))


def _renumbered(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """Two folders under one name may both have a sample 0. The later one gets the next free number."""
    taken = set()
    for candidate in candidates:
        sample = candidate.sample
        while (candidate.name, candidate.problem, sample) in taken:
            sample += 1
        taken.add((candidate.name, candidate.problem, sample))
        yield replace(candidate, sample=sample)
