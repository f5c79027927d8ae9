"""Finding the timings that `check` holds a file against. Imports are read from the archive."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..sources.base.reading import tidy
from ..sources.timings import triton
from ..sources.timings.readers import READERS, read_import
from ..sources.timings.timing import Options, Timing, TimingFile
from ..warehouse.errors import InputError
from ..warehouse.model.snapshots import Snapshot
from ..warehouse.queries import lookup
from ..warehouse.storage.archive import Archive, in_force
from ..warehouse.storage.home import Home

_SHORTEST_COMMIT = 4


class Baseline(NamedTuple):
    title: str
    timings: list[Timing]
    notes: list[str]
    is_file: bool = False


def of_files(title: str, files: Sequence[TimingFile], new: TimingFile) -> Baseline:
    """Where several files have a benchmark, the last stands."""
    timings = list({key: timing for file in files for key, timing in file.timings.items()}.values())
    notes = [f"A row of {title} could not be read ({p}: {why})." for f in files for p, why in f.rejects[:1]]
    # Triton's CSV is named only by its file, and `new.csv` is surely the same benchmark as `old.csv`.
    ours, theirs = (_triton_names(side) for side in (list(new.timings.values()), timings))
    if len(ours) == len(theirs) == 1 and ours != theirs:
        notes.append(f"Took {ours[0]} and {theirs[0]} for one benchmark, as Triton's CSV names none.")
        timings = [
            replace(t, case=t.case._replace(benchmark=ours[0])) if t.case.protocol == triton.PROTOCOL else t
            for t in timings
        ]
    return Baseline(title, timings, notes)


def of_imports(against: str, new: TimingFile, home: Home) -> Baseline:
    """The imports of a commit or, for a name, its newest commit that has some of `new`'s benchmarks.

    Each machine of `new` gets its own newest commit, since CI jobs on different GPUs finish apart.
    """
    imports = [s for s in in_force(Archive(home.archive).snapshots()) if s.options.get("format") in READERS]
    chosen = [s for s in imports if s.options["name"] == tidy(against)] or _of_commit(against, imports)
    if not chosen:
        known = dict.fromkeys(describe(snapshot.options) for snapshot in reversed(imports))
        lead = f"--against {against} is not a file, nor the name or commit of imported timings."
        raise lookup.candidates(f"{lead} These are:" if known else f"{lead} Import some first.", list(known))
    wanted, found = {machine for _, machine in new.timings}, []
    harnesses = set(map(_harness, new.timings.values()))
    for baseline in _by_commit(chosen, new):
        if machines := wanted & {t.machine for t in baseline.timings if (t.case, t.machine) in new.timings}:
            # A commit's files from other harnesses are not missing from this one.
            timings = [t for t in baseline.timings if t.machine in machines and _harness(t) in harnesses]
            found.append(baseline._replace(timings=timings))
            if not (wanted := wanted - machines):
                break
    if not found:
        return next(_by_commit(chosen, new))
    return Baseline(
        " and ".join(baseline.title for baseline in found),
        [timing for baseline in found for timing in baseline.timings],
        [note for baseline in found for note in baseline.notes],
    )


def describe(options: Options) -> str:
    """Such as `main at 3f9c2e1`."""
    return str(options["name"]) + (f" at {options['commit']}" if "commit" in options else "")


def _by_commit(imports: Sequence[Snapshot], new: TimingFile) -> Iterator[Baseline]:
    """The imports of each commit, the last imported first. A commit is read only if it is reached."""
    for commit in dict.fromkeys(snapshot.options.get("commit") for snapshot in reversed(imports)):
        # A later import of one path, for one machine, is a newer version of the same file.
        latest = {
            (s.entries[0].url, s.options.get("gpu"), s.options.get("host")): s
            for s in imports
            if s.options.get("commit") == commit
        }
        snapshots = sorted(latest.values(), key=lambda snapshot: snapshot.number)
        yield of_files(describe(snapshots[-1].options), [_read(s) for s in snapshots], new)


def _of_commit(text: str, imports: Sequence[Snapshot]) -> list[Snapshot]:
    """Either hash may be the shorter: CI passes a full one, and people type a short one."""

    def matches(commit: str) -> bool:
        short, long = sorted((commit.lower(), text.lower()), key=len)
        is_hash = len(short) >= _SHORTEST_COMMIT and set(long) <= set("0123456789abcdef")
        return is_hash and long.startswith(short)

    commits = {snapshot.options["commit"] for snapshot in imports if "commit" in snapshot.options}
    found = [text] if text in commits else sorted(filter(matches, commits), key=len)
    if any(not found[-1].lower().startswith(commit.lower()) for commit in found):
        raise lookup.candidates(f"--against {text} fits {len(found)} commits. Give more of one:", found)
    return [snapshot for snapshot in imports if snapshot.options.get("commit") in found]


def _read(snapshot: Snapshot) -> TimingFile:
    try:
        return read_import(snapshot)
    except ValueError as error:
        raise InputError(f"The import {snapshot.id} cannot be read: {error}. Withdraw it.") from None


def _triton_names(timings: Sequence[Timing]) -> list[str]:
    return sorted({timing.case.benchmark for timing in timings if timing.case.protocol == triton.PROTOCOL})


def _harness(timing: Timing) -> str:
    return timing.case.protocol.partition(" ")[0]
