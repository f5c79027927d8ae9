"""Finding the records of an evaluation file, and the level, problem and sample of each.

KernelBench keys its records by problem. Other tools write flat lists, nest by level and sample, and spell
the ids in their own ways.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

_FLAGS = re.IGNORECASE | re.ASCII
_TASK = re.compile(
    r"(?<![a-z])(?:level|lvl|l)[ _-]?(\d{1,3})[ _/:.-]*(?:problem|prob|task|p|(?<=[/:]))[ _-]?(\d{1,9})",
    _FLAGS,
)
_LEVEL = re.compile(r"(?:level|lvl|l)[ _-]?(\d{1,3})", _FLAGS)
_PROBLEM = re.compile(r"(?:problem|prob|task|p)[ _-]?(\d{1,9})|(\d{1,9})_\w.*", _FLAGS)
_NUMBER = re.compile(r"\d{1,9}", _FLAGS)
_SAMPLE = re.compile(
    r"(?:.*[^a-z])?(?:sample|solution|attempt|candidate|completion|generation|trial|s)[ _-]?(\d{1,9})"
    r"(?:_kernel)?(?:\.py)?|.*problem[ _-]?\d+[ _/:#-](\d{1,9})",
    _FLAGS,
)
_ID_FIELDS = ("level", "problem_id", "task_id", "sample_id", "solution_id")
_SPELLINGS = {
    "correct": "correctness",
    "is_correct": "correctness",
    "runtime_ms": "runtime",
    "level_id": "level",
    "sample_idx": "sample_id",
    "sample_index": "sample_id",
}
_LAST_LEVEL = 4


@dataclass(frozen=True)
class Entry:
    """One record of an evaluation file, not yet validated."""

    keys: tuple[str, ...]
    """The keys that lead to it."""
    index: int | None
    """Its place in its list."""
    raw: Any

    def field(self, name: str) -> str:
        value = self.raw.get(name) if isinstance(self.raw, dict) else None
        return str(value).strip().removesuffix(".0") if type(value) in (str, int, float) else ""


class Ids(NamedTuple):
    """None for what the file does not say."""

    level: int | None
    problem: int | None
    sample: int | None


def is_record(raw: Any) -> bool:
    return isinstance(raw, dict) and "compiled" in raw and "correctness" in raw


def entries(content: Any) -> list[Entry]:
    """Every record. Other values under a problem's id or in a list are included, to be rejected later."""
    return list(_walk(content, (), None, {}))


def identify(found: Sequence[Entry], level: int | None = None) -> list[Ids]:
    """The ids of each entry. `level` is for those that name none."""
    ends_in_sample = _two_numbers_end_in_sample(found)
    ids = [_ids(entry, level, ends_in_sample) for entry in found]
    if len(set(ids)) < len(ids):
        # Some tools leave every sample_id at 0, and number the samples in another field or in a key.
        retried = [_ids(entry, level, ends_in_sample, trust_sample_id=False) for entry in found]
        if len(set(retried)) > len(set(ids)):
            return retried
    return ids


def number_in_order(ids: Sequence[Ids]) -> list[Ids]:
    """Number the samples that have no number from 0, in the file's order."""
    seen: Counter[tuple[int | None, int | None]] = Counter()
    numbered = []
    for level, problem, sample in ids:
        numbered.append(Ids(level, problem, seen[level, problem] if sample is None else sample))
        seen[level, problem] += 1
    return numbered


def _walk(value: Any, keys: tuple[str, ...], index: int | None, outer: Mapping[str, Any]) -> Iterator[Entry]:
    """`outer` has the ids that enclosing objects give, as in `{"problem_id": 7, "samples": [...]}`."""
    if isinstance(value, list):
        for place, item in enumerate(value):
            yield from _walk(item, keys, place, outer)
        return
    if isinstance(value, dict):
        value = {k if _SPELLINGS.get(k, k) in value else _SPELLINGS.get(k, k): v for k, v in value.items()}
        # The top level may have a summary under a record's names.
        if not (_has_verdicts(value) or (keys and {"compiled", "correctness"} & value.keys())):
            outer = {**outer, **{name: value[name] for name in _ID_FIELDS if name in value}}
            inner = [entry for key, item in value.items() for entry in _child(key, item, keys, index, outer)]
            if inner or (not keys and index is None):
                yield from inner
                return
        value = {**outer, **value}
    yield Entry(keys, index, value)


def _child(
    key: str, value: Any, keys: tuple[str, ...], index: int | None, outer: Mapping[str, Any]
) -> list[Entry]:
    """The entries under one key. A section that holds no record, such as a summary, has none."""
    key = key.strip()
    found = list(_walk(value, (*keys, key), index if keys else None, outer))
    is_id = _TASK.search(key) or any(id.fullmatch(key) for id in (_NUMBER, _LEVEL, _PROBLEM))
    return found if is_id or any(_has_verdicts(entry.raw) for entry in found) else []


def _has_verdicts(raw: Any) -> bool:
    """False for a summary, which has counts under the same names."""
    return is_record(raw) and raw["compiled"] in (True, False, None, "true", "false", "True", "False")


def _two_numbers_end_in_sample(found: Sequence[Entry]) -> bool:
    """True if `{"2": {"7": record}}` means problem and sample in this file, False if level and problem."""
    numbered = [e for e in found if len(e.keys) == 2 and all(map(_NUMBER.fullmatch, e.keys))]
    pairs = [(entry, int(entry.keys[0]), int(entry.keys[1])) for entry in numbered]
    if any(first > _LAST_LEVEL or second == 0 for _, first, second in pairs):
        return True
    return all(entry.index is None and entry.field("sample_id") == str(second) for entry, _, second in pairs)


def _ids(entry: Entry, default_level: int | None, ends_in_sample: bool, trust_sample_id: bool = True) -> Ids:
    level, problem, sample = _from_keys(entry.keys, ends_in_sample)
    if task := _TASK.search(entry.field("task_id")) or _TASK.search(entry.field("problem_id")):
        level, problem = int(task[1]), int(task[2])
    level = _first(level, _number(entry.field("level"), _LEVEL), default_level)
    problem = _first(problem, *(_number(entry.field(name), _PROBLEM) for name in ("problem_id", "task_id")))
    declared, solution = _number(entry.field("sample_id"), _SAMPLE), entry.field("solution_id")
    if not trust_sample_id or re.search(r"_sample_\d+$", solution):
        sample = _first(_number(solution, _SAMPLE), sample, declared)
    else:
        sample = _first(declared, sample, _number(solution, _SAMPLE))
    return Ids(level, problem, sample)


def _from_keys(keys: Sequence[str], ends_in_sample: bool) -> Ids:
    level = problem = sample = None
    numbers: list[int] = []
    for key in keys:
        if task := _TASK.search(key):
            level, problem = int(task[1]), int(task[2])
            sample = _number(key, _SAMPLE)
        elif problem is not None or (numbers and _SAMPLE.fullmatch(key)):
            sample = _first(_number(key, _SAMPLE), sample)
        elif _NUMBER.fullmatch(key):
            numbers.append(int(key))
        else:
            level, problem = _first(_number(key, _LEVEL), level), _number(key, _PROBLEM)
    # Keys that are bare numbers give the ids that are still unknown: level, then problem, then sample.
    open_ids = [name for name, id in zip(Ids._fields, (level, problem, sample), strict=True) if id is None]
    level_is_left_out = len(numbers) == 1 or (len(numbers) == 2 and sample is None and ends_in_sample)
    if level is None and problem is None and level_is_left_out:
        open_ids.remove("level")
    if len(numbers) > len(open_ids):
        return Ids(None, None, None)
    return Ids(level, problem, sample)._replace(**dict(zip(open_ids, numbers, strict=False)))


def _number(text: str, spelling: re.Pattern[str]) -> int | None:
    """A bare number, or the one in an id of that spelling."""
    if _NUMBER.fullmatch(text):
        return int(text)
    match = spelling.fullmatch(text[:300])
    return int(match[match.lastindex or 0]) if match else None


def _first(*values: int | None) -> int | None:
    return next((value for value in values if value is not None), None)
