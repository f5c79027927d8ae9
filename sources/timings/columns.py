"""What a column's heading says that it holds: a time, another measurement, or neither."""

import re
from collections.abc import Sequence, Set
from functools import lru_cache

from ..base.delimited import column_key
from .units import NANOSECONDS, OptionError, Unit, parse_unit

_DEVIATION = r"std(dev|ev|err)?|sd|sem|dev(iation)?|variance|mad|iqr|cv|ci\d*|err(or)?|jitter|spread"
_STATISTIC = r"mean|avg|average|med(ian)?|min(imum)?|max(imum)?|best|worst|[pq]\d\d?\d?"
_TIME = r"time|timing|latency|duration|elapsed|runtime|walltime"
_RATE = r"[kmgtp]?flops?|[gt]ops|[kmgt]i?bp?s|throughput|bandwidth|bw|speedup|util(ization)?|efficiency"
_COUNT = r"iter(ation)?s|rep(eat|etition)?s|rounds|runs|trials|loops"
# A time that the user chose, and did not measure.
_SETTING = re.compile(r"(.*_)?(timeout|delay|sleep|interval|budget|window|period|limit|deadline|dt)(_.*)?")
# Plain `temperature`, `power` and `clock` are left out: a benchmark may sweep them.
_READING = r"(gpu_)?temp(erature)?_c|gpu_temp(erature)?|power_draw(_w)?|peak_mem\w*|(.*_)?(abs|rel|max)_diff"
_MEASUREMENT = re.compile(
    rf"(.*_)?(std(dev|ev|err)?|{_RATE})(_.*)?"
    rf"|(.*_)?({_TIME}|{_STATISTIC}|deviation|error|err|cycles|per_s(ec(ond)?)?|[kmgt]i?b_s)"
    rf"|(({_STATISTIC}|{_TIME}|{_DEVIATION}|rel|relative|pct|percent)(_|$))+"
    rf"|((n|num|number_of|total|timed)_?)?({_COUNT})|n_?iter|(iter(ation)?|sample)_count|samples"
    rf"|{_READING}"
)
_NO_TIME = re.compile(rf"(.*_)?({_DEVIATION})(_.*)?|(.*_)?(per|[kmgt]i?b|{_RATE}|timestamp|start|end)")
_TIME_WORD = re.compile(rf"(.*_)?({_TIME}|{_STATISTIC}|wall|run|total|kernel|[cg]pu|setup|compile)")
_SAMPLE_NUMBER = re.compile(
    r"(run|trial|rep|repetition|round|sample|iter(ation)?)(_(id|idx|index|no|number))?"
)
_REVISION = re.compile(r"(git_)?(sha|rev(ision)?|branch|commit(_(id|sha|hash))?)|git_hash")
_BRACKETED = re.compile(r"[(\[]\s*([^()\[\]]+?)\s*[)\]]$")


def words(heading: str) -> str:
    """`avgTimeMs` and `Avg time (ms)` are both `avg_time_ms`."""
    return column_key(re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z]|[NUM]?S$)|(?i:(?<=time)(?=[num]s$))", "_", heading))


@lru_cache(maxsize=4096)
def time_unit(heading: str) -> Unit | None:
    """The unit, if the heading names a time. A deviation such as `std_us` counts too."""
    stem, _, last = words(heading).rpartition("_")
    if per := re.fullmatch(r"(?:(.*)_)?([num]s)_per", stem):
        stem, last = per[1] or "time", per[2]
    own = parse_unit(last)
    if own is None or own.name != NANOSECONDS or "/" in heading or stem.endswith("per"):
        return None
    # By itself, `S` is more often a sequence's length, and `gb_s` is a rate.
    if last == "s" and not _TIME_WORD.fullmatch(stem) and not _BRACKETED.search(heading):
        return None
    return None if (last == "ns" and not stem) or _SETTING.fullmatch(stem) else own


def unit(heading: str) -> Unit | None:
    """The unit of a column that the user chose, which may hold rates."""
    return time_unit(heading) or parse_unit(re.sub(r"(?i)([kmgt]i?b)_s$|_per_s(ec)?$", r"\1/s", heading))


def is_time(heading: str) -> bool:
    """True for a benchmark's time with a unit, such as `mean_us`. False for a deviation."""
    return bool(time_unit(heading)) and not _NO_TIME.fullmatch(words(heading).rpartition("_")[0])


def is_measurement(heading: str) -> bool:
    """True for a time, a deviation, a rate or a count of iterations. They differ from run to run."""
    bracketed = _BRACKETED.search(heading)
    return bool(
        time_unit(heading)
        or "%" in heading
        or _MEASUREMENT.fullmatch(words(heading))
        or (bracketed and (own := parse_unit(bracketed[1])) and own.name != NANOSECONDS)
    )


def is_date(heading: str) -> bool:
    return words(heading) in ("timestamp", "date", "datetime", "date_time")


def is_sample_number(heading: str, cells: Set[str]) -> bool:
    """True for a column such as `trial` that counts up from 0 or 1. Its rows are samples of one run."""
    counts_up = any(cells == set(map(str, range(start, start + len(cells)))) for start in (0, 1))
    return counts_up and bool(_SAMPLE_NUMBER.fullmatch(words(heading)))


def is_revision(heading: str, cells: Set[str]) -> bool:
    """True for a column such as `git_sha` that says which code the whole file timed."""
    return len(cells) == 1 and bool(_REVISION.fullmatch(words(heading)))


def find(header: Sequence[str], wanted: str, option: str) -> int:
    """The column that an option names."""
    keys = list(map(column_key, header))
    if wanted in header:
        return header.index(wanted)
    if column_key(wanted) and column_key(wanted) in keys:
        return keys.index(column_key(wanted))
    raise OptionError(f"{option} {wanted} is none of its columns, which are {listed(header)}")


def listed(headings: Sequence[str]) -> str:
    *others, last = [heading[:60] for heading in headings if heading][:50] or [""]
    return f"{', '.join(others)} and {last}" if others else last
