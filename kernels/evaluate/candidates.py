"""Finding candidates' files, and what their author claimed for them. Nothing here executes them."""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from ..harness.checkout import MAX_FILE_BYTES
from ..harness.errors import OptionError, one_line
from ..harness.workload import Record

CLAIMS = "eval_results.json"

_NAMED = re.compile(r"level_(\d{1,3})_problem_(\d{1,9})_sample_(\d{1,9})_kernel\.py")
_TASK = re.compile(r"level_?(\d{1,3})_problem_?(\d{1,9})")


@dataclass(frozen=True)
class Candidate:
    file: str  # its name, with as many of its folders as tell it from the others
    name: str  # of the run
    problem: tuple[int, int] | None  # its level and number; None beside a user's own reference
    sample: int
    source: str
    claim: Record | None


def find(
    paths: Sequence[Path], problem: tuple[int, int] | None, reference: Path | None, name: str | None
) -> list[Candidate]:
    """The candidates in these files and folders, by problem. A `problem` picks a folder's files for it."""
    files = list(dict.fromkeys(file for path in paths for file in _files(path, problem, reference)))
    claims, found, unnumbered = cache(_claims), [], Counter[str]()
    for file, label in zip(files, _labels(files), strict=True):
        match = _NAMED.fullmatch(file.name)
        run = one_line(name or (file.parent.name if match or len(files) > 1 else file.stem))
        if not (match or problem or reference):
            raise OptionError(
                "problem", f"{file.name} names no problem; give one, such as 1/19, or --reference"
            )
        own = (int(match[1]), int(match[2])) if match else None
        ids = None if reference else problem or own
        sample = int(match[3]) if match else unnumbered[run]
        unnumbered[run] += not match
        claim = claims(file.parent).get((*ids, sample)) if ids and ids == own else None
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


def _files(path: Path, problem: tuple[int, int] | None, reference: Path | None) -> list[Path]:
    path = Path(os.path.abspath(path))  # noqa: PTH100  (`resolve` would lose a link's name)
    if not os.path.lexists(path):
        raise OptionError("paths", f"{path} does not exist")
    if not path.is_dir():
        return [path]
    visible = sorted(f for f in path.rglob("*.py") if not re.search(r"(^|/)\.", str(f.relative_to(path))))
    named = {file: match for file in visible if (match := _NAMED.fullmatch(file.name))}
    files = [file for file, match in named.items() if problem in (None, (int(match[1]), int(match[2])))]
    if not named and (problem or reference):
        others = (f for f in visible if f.parent == path and f != (reference and reference.absolute()))
        files = [file for file in others if "ModelNew" in read(file, "paths")]
    if not files:
        level, number = problem or (1, 19)
        example = f"level_{level}_problem_{number}_sample_0_kernel.py"
        remedy = "" if named or problem or reference else "; for other names, give --problem or --reference"
        raise OptionError(
            "paths", f"{path} has no candidate, such as {example} with a class ModelNew{remedy}"
        )
    return files


def _labels(files: Sequence[Path]) -> list[str]:
    common = os.path.commonpath([file.parent for file in files])
    labels = (str(file.relative_to(common)) for file in files)
    return [label if label.isprintable() else ascii(label) for label in labels]


def _renumbered(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """Two folders under one name may both have a sample 0. The later one gets the next free number."""
    taken = set()
    for candidate in candidates:
        sample = candidate.sample
        while (candidate.name, candidate.problem, sample) in taken:
            sample += 1
        taken.add((candidate.name, candidate.problem, sample))
        yield replace(candidate, sample=sample)


def _claims(folder: Path) -> dict[tuple[int, int, int], Record]:
    """By level, problem and sample. They decide nothing, so what cannot be read or placed is left out."""
    claims: dict[tuple[int, int, int], Record] = {}
    with suppress(OSError, ValueError, RecursionError):
        levels = {match[1] for file in folder.iterdir() if (match := _NAMED.fullmatch(file.name))}
        content = json.loads((folder / CLAIMS).read_bytes()) if (folder / CLAIMS).is_file() else None
        for key, position, record in _records(content):
            task = _TASK.search(str(record.get("task_id")))
            # Upstream's file names no level.
            level: Any = task[1] if task else record.get("level", min(levels) if len(levels) == 1 else None)
            solution = re.search(r"\d+$", str(record.get("solution_id")))
            sample = record.get("sample_id", solution[0] if solution else position)
            with suppress(TypeError, ValueError, OverflowError):
                ids = int(level), int(task[2] if task else record.get("problem_id", key)), int(sample)
                claims.setdefault(ids, _claim(record))
    return claims


def _records(content: Any) -> Iterator[tuple[Any, int, Record]]:
    for key, value in content.items() if isinstance(content, dict) else [(None, content)]:
        for position, record in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(record, dict) and "correctness" in record:
                yield key, position if key else 0, record


def _claim(record: Record) -> Record:
    hardware = record["metadata"].get("hardware") if isinstance(record.get("metadata"), dict) else None
    return {
        "compiled": bool(record.get("compiled")),
        "correct": bool(record["correctness"]),
        "time_ns": _nanoseconds(record.get("runtime")),
        "reference_ns": _nanoseconds(record.get("ref_runtime")),
        "hardware": one_line(hardware) if isinstance(hardware, str) else None,
    }


def _nanoseconds(milliseconds: object) -> int | None:
    is_time = isinstance(milliseconds, int | float) and 0 < milliseconds < math.inf
    return round(float(str(milliseconds)) * 1e6) if is_time else None
