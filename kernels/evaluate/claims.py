"""What a run folder's eval_results.json says of its kernels. A claim decides no verdict."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from ..harness.errors import one_line
from ..harness.workload import Record

FILE = "eval_results.json"

_TASK = re.compile(r"(?<![a-z])(?:level|l)[ _-]?(\d{1,3})[ _/-]*(?:problem|p)[ _-]?(\d{1,9})", re.IGNORECASE)
_LEVEL = re.compile(r"(?:(?:level|lvl|l)[ _-]?)?(\d{1,3})", re.IGNORECASE)
_PROBLEM = re.compile(r"(?:problem[ _-]?)?(\d{1,9})(?:_[a-z].*)?", re.IGNORECASE)
_SAMPLE = re.compile(r"(?:.*(?:sample|solution)[ _-]?)?(\d{1,9})(?:_kernel)?(?:\.py)?", re.IGNORECASE)
_LONGEST_MS = 1e9


def read(
    folder: Path, levels: Collection[int], remark: Callable[[str], object]
) -> dict[tuple[int, int, int], Record]:
    """By level, problem and sample. `levels` are its kernels', since upstream's file names none."""
    if not (file := folder / FILE).is_file():
        return {}
    try:
        records = list(_records(_parse(file.read_bytes()), ()))
    except (OSError, ValueError, RecursionError):
        records = []
    claims: dict[tuple[int, int, int], Record] = {}
    seen, unplaced = Counter[tuple[int, int]](), 0
    for keys, record in records:
        level, problem, sample = _ids(keys, record)
        if level is None and len(levels) == 1:
            level = min(levels)
        if level is None or problem is None:
            unplaced += 1
            continue
        claims.setdefault(
            (level, problem, seen[level, problem] if sample is None else sample), _claim(record)
        )
        seen[level, problem] += 1
    if not records:
        remark(f"{file} has no readable record, so no claim is checked.")
    elif unplaced:
        remark(
            f"{unplaced} of the {len(records)} records in {file} do not say which level and problem they "
            "are of, so their claims are not checked. Give each a level and a problem_id."
        )
    return claims


def _parse(content: bytes) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError:
        return [json.loads(line) for line in content.splitlines() if line.strip()]


def _records(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Record]]:
    """Each record, with the keys that lead to it. A summary has counts where a record has a verdict."""
    if isinstance(value, list):
        for item in value:
            yield from _records(item, keys)
    elif isinstance(value, dict) and value.get("correctness", "") in (True, False, None):
        yield keys, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _records(item, (*keys, key))


def _ids(keys: tuple[str, ...], record: Record) -> tuple[int | None, int | None, int | None]:
    level = _number(_LEVEL, record.get("level"), *(key for key in keys if not key.isdecimal()))
    samples = [key for key in keys if "sample" in key.lower()]
    numbers = [key for key in keys if _PROBLEM.fullmatch(key)]
    # Two bare numbers are a level and a problem, or a problem and a sample. Only the record can say which.
    problem = _number(_PROBLEM, record.get("problem_id"), *(numbers[-2:-1] if numbers[2:] else numbers[:1]))
    if len(numbers) == 2 and "problem_id" not in record:
        return None, None, None
    if len(numbers) == 3 or (len(numbers) == 2 and numbers[1] == str(problem)):
        level, numbers = level or _number(_LEVEL, numbers[0]), numbers[1:]
    samples += numbers[1:2]
    if task := _TASK.search(f"{record.get('task_id')} {record.get('problem_id')} {'/'.join(keys)}"):
        level, problem = int(task[1]), int(task[2])
    # Some tools leave every sample_id at 0, and number the samples in solution_id.
    solution = str(record.get("solution_id"))
    named = [solution] * ("_sample_" in solution)
    return level, problem, _number(_SAMPLE, *named, record.get("sample_id"), *samples, solution)


def _number(spelling: re.Pattern[str], *texts: object) -> int | None:
    return next((int(match[1]) for text in texts if (match := spelling.fullmatch(str(text)[:300]))), None)


def _claim(record: Record) -> Record:
    hardware = record["metadata"].get("hardware") if isinstance(record.get("metadata"), dict) else None
    correct = bool(record["correctness"] and record.get("compiled", True))
    return {
        "compiled": bool(record.get("compiled", correct)),
        "correct": correct,
        "time_ns": _nanoseconds(record.get("runtime")),
        "reference_ns": _nanoseconds(record.get("ref_runtime")),
        "hardware": one_line(hardware) if isinstance(hardware, str) else None,
    }


def _nanoseconds(milliseconds: Any) -> int | None:
    is_time = type(milliseconds) in (int, float) and 0 < milliseconds < _LONGEST_MS
    return round(milliseconds * 1e6) if is_time else None
