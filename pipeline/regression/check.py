"""`check`: reading a timing file and its baseline, and putting them through the gate. It stores nothing.

It starts as quickly as a read command, so it imports neither the registry nor pydantic.
"""

import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ...sources.base import sniffing
from ...sources.base.reading import Document, FileError, read_file
from ...sources.timings.formats import READERS, benchmark_name
from ...sources.timings.timing import Machine, Options, Timing, TimingFile
from ...warehouse.errors import InputError
from ...warehouse.queries import lookup
from ...warehouse.storage.home import Home
from . import baselines, gate
from .gate import Line


@dataclass(frozen=True)
class Check:
    """The outcome of a check."""

    candidate: str
    baseline: str
    """What was checked against what, in words."""
    tolerance: float
    lines: list[Line]
    """Worst first."""
    notes: list[str]
    against_file: bool = False
    """True if the baseline is a file, to which the options apply too. An import keeps its own options."""

    @property
    def verdict(self) -> Literal["passed", "regressed", "incomparable", "inconclusive"]:
        if any(line.fails for line in self.lines):
            return "regressed"
        if self.counts["incomparable"] or not self._has_pairs:
            return "incomparable"
        return "inconclusive" if self.counts["inconclusive"] else "passed"

    @property
    def counts(self) -> Counter[str]:
        """How many benchmarks have each verdict."""
        return Counter(line.verdict for line in self.lines)

    @property
    def reason(self) -> str | None:
        """Why some or all of it could not be compared."""
        for line in self.lines:
            if line.baseline_machine is not None:
                advice = _machine_advice(line.baseline_machine, line.machine, self.against_file)
                return f"{line.case.label} was {line.reason}. {advice}"
        if not self._has_pairs and not self.counts["incomparable"]:
            return "No benchmark has a time on both sides. Names, axes, dtype and implementation must agree."
        if reason := next((line.reason for line in self.lines if line.verdict == "incomparable"), None):
            return f"The two were not measured the same way: {reason}. Time both again, in one way."
        return None

    @property
    def _has_pairs(self) -> bool:
        return any(
            line.verdict in ("regressed", "inconclusive", "unchanged", "improved") for line in self.lines
        )

    def as_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            "candidate": self.candidate,
            "baseline": self.baseline,
            "tolerance": self.tolerance,
            "counts": dict(self.counts),
            "benchmarks": [line.as_dict() for line in self.lines],
            "notes": self.notes,
        }


def check_file(
    path: Path,
    against: str | Path,
    tolerance: float,
    allow_missing: bool,
    format_id: str | None,
    options: Options,
    home: Home,
) -> Check:
    """`against` is a file if it is a `Path` or one exists, else an import's name, else a commit."""
    if not 0 <= tolerance < 10:
        raise InputError(f"The tolerance ({tolerance:.0%}) must be from 0% to under 1000%.")
    new = _read_file(path, format_id, options)
    baseline = _baseline(against, new, format_id, options, home)
    timings = list(new.timings.values())
    lines = gate.compare(baseline.timings, timings, tolerance, allow_missing)
    # Show the axes if they were guessed, or may be why nothing paired.
    show_axes = options.get("unit") or all(
        line.change is None and line.verdict != "incomparable" for line in lines
    )
    notes = [*(new.axes_note if show_axes else ()), *new.notes, *baseline.notes]
    if new.axes and {"missing", "new"} <= {line.verdict for line in lines}:
        notes.append("If a column differs from run to run, name the real axes with --axis-column.")
    notes += _caveats(timings, lines)
    candidate = baselines.describe({"name": str(path), **options})
    return Check(candidate, baseline.title, tolerance, lines, notes, baseline.is_file)


def parse_tolerance(text: str) -> float:
    """`5%` and `0.05` are both 0.05."""
    number = text.strip().removesuffix("%")
    try:
        value = float(number)
    except ValueError:
        raise InputError(f"--tolerance {text} is not a percentage. Write it as 5%.") from None
    if number == text.strip() and value >= 1:
        raise InputError(f"--tolerance {text} is ambiguous. Write it as a percentage, such as {text}%.")
    return value if number == text.strip() else value / 100


def _baseline(
    against: str | Path, new: TimingFile, format_id: str | None, options: Options, home: Home
) -> baselines.Baseline:
    if isinstance(against, str) and not _is_file(against):
        return baselines.of_imports(against, new, home)
    try:
        file = _read_file(Path(against).expanduser(), format_id, options)
        return baselines.of_files(str(against), [file], new)._replace(is_file=True)
    except InputError:
        # A program named `main` must not hide the imports of that name.
        if isinstance(against, str) and against.isidentifier():
            with suppress(InputError):
                return baselines.of_imports(against, new, home)
        raise


def _is_file(name: str) -> bool:
    try:
        path = Path(name).expanduser()
        return path.exists() and not path.is_dir()
    except (OSError, RuntimeError):
        return False


def _read_file(path: Path, format_id: str | None, options: Options) -> TimingFile:
    if not path.exists() or path.is_dir():
        raise InputError(
            f"{path} {'is a folder' if path.is_dir() else 'does not exist'}. Name a timing file."
        )
    try:
        document = Document(path, read_file(path))
        reader = sniffing.choose(document, READERS, {**options, "format": format_id})
        file = reader.read(document.content, {**options, "benchmark": benchmark_name(path)})
    except (ValueError, OSError) as error:
        raise FileError(path, error) from None
    # A row that is left out could be the one that regressed.
    if file.rejects:
        lines = [f"{place}: {reason}." for place, reason in file.rejects]
        raise lookup.candidates(f"{path} has rows that cannot be read:", lines)
    if not file.timings:
        raise InputError(f"{path} holds no timings. Check that the benchmark ran.")
    return file


def _machine_advice(old: Machine, new: Machine, against_file: bool) -> str:
    """The options that would pair two sides. `--gpu` never overrides the GPU that a file names."""
    if old.gpu and new.gpu and old.gpu != new.gpu:
        return "Time both on one GPU."
    here: list[str] = []
    there: list[str] = []
    for option, theirs, ours in zip(Machine._fields, old, new, strict=True):
        if theirs != ours:
            flags = here if theirs or against_file else there
            flags.append(f"--{option} {shlex.quote(theirs or ours or '')}")
    steps = [f"check with `{' '.join(here)}`"] if here else []
    steps += [f"import the baseline again, adding `{' '.join(there)}`"] if there else []
    return f"If they are one machine, {', and '.join(steps)}."


def _caveats(new: Sequence[Timing], lines: Sequence[Line]) -> list[str]:
    notes = [f"{t.case.label} lacks a sample: {t.failure}." for t in new if t.failure and t.samples]
    if any(
        line.old and line.new and (line.old.samples or 1) == (line.new.samples or 1) == 1 for line in lines
    ):
        notes.append(
            "A benchmark with one sample on each side has no spread, so the tolerance alone decides."
        )
    if any(line.fails and line.verdict == "missing" for line in lines):
        notes.append("If you left benchmarks out on purpose, add --allow-missing.")
    return notes
