"""`TimingFile` and `Timing`, which every format of timings is read into."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from statistics import fmean, median
from typing import Any, Literal, NamedTuple

from .fields import label, usable
from .units import NANOSECONDS, OptionError

# A sample this many robust standard deviations from the median, such as a first call that compiled,
# is left out of the standard deviation.
_OUTLIER = 5

Options = Mapping[str, Any]
"""An import's options: `format`, `gpu`, `host`, `unit`, `time_column`, `name_column`, `axis_columns`,
and `benchmark` for a file that names none."""


class Case(NamedTuple):
    """What was timed and how. Two timings can be compared if their cases and machines are equal."""

    benchmark: str
    axes: tuple[tuple[str, str], ...]
    """Sorted by name."""
    protocol: str
    unit: str = NANOSECONDS
    dtype: str | None = None
    implementation: str | None = None

    @property
    def is_rate(self) -> bool:
        return self.unit != NANOSECONDS

    @property
    def axes_text(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.axes)

    @property
    def label(self) -> str:
        """Such as `rms[4096]`, or `gemm[m=64, n=128] bf16 cutlass`."""
        axes = self.axes[0][1] if len(self.axes) == 1 else self.axes_text
        return " ".join(
            filter(None, (self.benchmark + (axes and f"[{axes}]"), self.dtype, self.implementation))
        )


class Machine(NamedTuple):
    gpu: str | None = None
    host: str | None = None

    def __str__(self) -> str:
        return " on ".join(filter(None, self)) or "an unnamed machine"


class Summary(NamedTuple):
    value: float
    """Nanoseconds, or the rate."""
    statistic: Literal["mean", "median"] | None
    samples: int | None
    stdev: float | None

    @property
    def standard_error(self) -> float | None:
        if self.stdev is None or not self.samples:
            return None
        # A median's standard error is larger, by the square root of π/2 for normal samples.
        return (1.2533 if self.statistic == "median" else 1) * self.stdev / math.sqrt(self.samples)


@dataclass
class Timing:
    """One case on one machine: its samples, or the summary that its harness made of them."""

    case: Case
    machine: Machine
    place: str
    samples: list[float] = field(default_factory=list)
    reported: Summary | None = None
    failure: str | None = None
    """Why it has no value, or lacks a sample."""
    crashed: bool = False
    incorrect: bool = False
    """Its harness found its result wrong."""
    skipped: bool = False
    """Its harness left it out on purpose."""
    may_have_crashed: bool = False
    """It is skipped, in a format that records a crash the same way."""
    unmeasured: bool = False
    """It ran, but its harness kept no time, as when every sample was throttled."""
    rounding: float = 0.0
    """The step to which the file rounds its values, in their unit. 0 if it does not round."""
    rounded_to_zero: bool = False
    """Its value is under half that step, so the file shows 0."""
    conditions: dict[str, str] = field(default_factory=dict)
    """What must agree for two times to mean the same, such as the CPU and the build type."""
    launch_axes: tuple[str, ...] = ()
    """The axes that hold its grid and block. They tell a kernel's sizes apart, but tuning changes them."""

    def add_sample(self, value: float | None, failure: str) -> None:
        """Zero, a negative number and NaN are how scripts record a failure."""
        if (sample := usable(value)) is None:
            self.add_failure(failure)
        else:
            self.samples.append(sample)

    def add_summary(self, new: Summary) -> None:
        """A second summary, as from another card of the same model, is pooled with the first."""
        if (old := self.reported) is None:
            self.reported = new
            return
        m, n = old.samples or 1, new.samples or 1
        value = (m * old.value + n * new.value) / (m + n)
        stdev = None
        if old.stdev is not None and new.stdev is not None:
            within = (m - 1) * old.stdev**2 + (n - 1) * new.stdev**2
            stdev = math.sqrt((within + m * n / (m + n) * (old.value - new.value) ** 2) / (m + n - 1))
        self.reported = Summary(value, old.statistic, m + n if old.samples and new.samples else None, stdev)

    def add_failure(self, why: str, *, skipped: bool = False, crashed: bool = False) -> None:
        """Record why a sample is missing. A real failure takes priority over a skip."""
        if self.failure is None or (self.skipped and not skipped):
            self.failure, self.skipped = why, skipped
        self.crashed |= crashed

    def summary(self) -> Summary | None:
        """None if it failed."""
        if not self.samples:
            return self.reported
        middle = median(self.samples)
        if len(self.samples) == 1:
            return Summary(middle, None, 1, None)
        limit = _OUTLIER * 1.4826 * median([abs(sample - middle) for sample in self.samples])
        kept = [s for s in self.samples if abs(s - middle) <= limit or not limit or len(self.samples) < 5]
        mean = fmean(kept)
        stdev = math.sqrt(math.fsum((sample - mean) ** 2 for sample in kept) / (len(kept) - 1))
        return Summary(middle, "median", len(self.samples), stdev)


@dataclass
class TimingFile:
    """All that was read from one file."""

    options: Options
    timings: dict[tuple[Case, Machine], Timing] = field(default_factory=dict)
    rejects: list[tuple[str, str]] = field(default_factory=list)
    """The place of each row that could not be read, and why."""
    notes: list[str] = field(default_factory=list)
    """What was inferred."""
    axes: list[str] = field(default_factory=list)
    """The columns of a table that were taken as axes."""
    named_after_file: bool = False
    """The file names no benchmark, so the file's name is used."""
    commit: str | None = None
    observed_at: datetime | None = None
    _seen: Counter[Hashable] = field(default_factory=Counter)

    def numbered(self, case: Case, card: Hashable = None) -> Case:
        """Rename a case that repeats on one GPU card to `name #2`, so that the two do not merge."""
        self._seen[case, card] += 1
        if (count := self._seen[case, card]) == 1:
            return case
        self.note("Benchmarks with equal names are told apart by their order, as #2, #3 and so on.")
        return case._replace(benchmark=f"{case.benchmark} #{count}")

    def timing(self, case: Case, place: str, gpu: Any = None, host: Any = None) -> Timing:
        """The timing of a case, made at its first row. `--host` overrides the file's; `--gpu` does not."""
        machine = Machine(
            label(gpu, "gpu") or label(self.options.get("gpu"), "gpu"),
            label(self.options.get("host"), "host") or label(host, "host"),
        )
        if (case, machine) not in self.timings:
            self.timings[case, machine] = Timing(case, machine, place)
        return self.timings[case, machine]

    @property
    def axes_note(self) -> list[str]:
        return [f"Columns taken as axes: {', '.join(self.axes)}."] if self.axes else []

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @contextmanager
    def rejecting(self, place: str) -> Iterator[None]:
        """Turn a ValueError into a reject, so that the other rows are still read."""
        try:
            yield
        except OptionError:
            raise
        except (ValueError, OverflowError) as error:
            self.rejects.append((place, str(error)))


def numbered_models(cards: Iterable[tuple[Any, str | None]]) -> set[str | None]:
    """The GPU models whose device number becomes an axis, given each card's (number, model).

    It is empty if each card is a different model, or if all are the same known model.
    """
    counts = Counter(model for _, model in set(cards))
    return {model for model, count in counts.items() if count > 1 and (len(counts) > 1 or model is None)}
