"""Finding the baseline timings for `check`. Imports are read from the archive."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...sources.base.reading import tidy
from ...sources.timings.formats import READERS, read_import
from ...sources.timings.timing import Case, Machine, Options, Timing, TimingFile
from ...warehouse.errors import InputError
from ...warehouse.model.snapshots import Snapshot
from ...warehouse.queries import lookup
from ...warehouse.storage.archive import Archive, in_force
from ...warehouse.storage.home import Home

_SHORTEST_COMMIT = 4


class Baseline(NamedTuple):
    title: str
    timings: list[Timing]
    notes: list[str]
    is_file: bool = False


def of_files(title: str, files: Sequence[TimingFile], new: TimingFile) -> Baseline:
    """Merge files into one baseline. If several have a benchmark, the last with a time for it wins."""
    notes = [f"A row of {title} could not be read ({p}: {why})." for f in files for p, why in f.rejects[:1]]
    timings: dict[tuple[Case, Machine], Timing] = {}
    # `old.csv` and `new.csv` name their benchmark after themselves, so rename the old one to pair them.
    ours, theirs = _file_names([new]), _file_names(files)
    if renamed := len(ours) == len(theirs) == 1 and ours != theirs:
        notes.append(f"Took {ours[0]} and {theirs[0]} for one benchmark, as the files name none.")
    for file in files:
        for timing in file.timings.values():
            if file.named_after_file and renamed:
                timing = replace(timing, case=timing.case._replace(benchmark=ours[0]))
            elif file.named_after_file and len(files) > 1 and timing.case.benchmark not in ours:
                continue  # Another file's benchmark, so do not report it as missing.
            key = timing.case, timing.machine
            if key not in timings or timing.samples or timing.reported:
                timings[key] = timing
    return Baseline(title, list(timings.values()), notes)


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
            # Leave out other harnesses' timings, or they would be reported as missing.
            timings = [t for t in baseline.timings if t.machine in machines and _harness(t) in harnesses]
            found.append(baseline._replace(timings=timings))
            if not (wanted := wanted - machines):
                break
    if not found:
        return next(_by_commit(chosen, new))
    if wanted:
        # A machine with no baseline may have taken the place of one that `new` lacks.
        newest = next(_by_commit(chosen, new))
        machines = {machine for _, machine in new.timings}
        cases = {case for case, machine in new.timings if machine in wanted}
        others = {t.case: t for t in newest.timings if t.machine not in machines and t.case in cases}
        found[0].timings.extend(others.values())
    return Baseline(
        " and ".join(baseline.title for baseline in found),
        [timing for baseline in found for timing in baseline.timings],
        [note for baseline in found for note in baseline.notes],
    )


def describe(options: Options) -> str:
    """Such as `main at 3f9c2e1`."""
    return str(options["name"]) + (f" at {options['commit']}" if "commit" in options else "")


def _by_commit(imports: Sequence[Snapshot], new: TimingFile) -> Iterator[Baseline]:
    """All the imports of each commit, the newest commit first. A commit is read only if it is reached.

    Commits are ordered by their first import. Imports with no commit count as one, dated by the last.
    """
    commits: dict[str | None, list[Snapshot]] = {}
    for snapshot in imports:
        commit = _same_commit(snapshot.options.get("commit"), commits)
        commits[commit] = [*(commits.get(commit, []) if commit else commits.pop(None, [])), snapshot]
    for commit, snapshots in reversed(commits.items()):
        files = [_read(snapshot) for snapshot in snapshots] if commit else _current_files(snapshots)
        yield of_files(describe(snapshots[-1].options), files, new)


def _current_files(imports: Sequence[Snapshot]) -> list[TimingFile]:
    """For imports with no commit: a file replaces earlier ones from its path that share a benchmark."""
    later: dict[str, set[tuple[Case, Machine]]] = {}
    files = []
    for snapshot in reversed(imports):
        file, seen = _read(snapshot), later.setdefault(snapshot.entries[0].url, set())
        if seen.isdisjoint(file.timings):
            files.append(file)
        seen.update(file.timings)
    return files[::-1]


def _same_commit(commit: str | None, known: Iterable[str | None]) -> str | None:
    """One spelling for a hash that was given both in full and abbreviated, as git does to 7 digits."""
    if not commit:
        return None
    start = commit[:7].lower()
    return next((c for c in known if c and c[:7].lower() == start and _is_one_hash(commit, c)), commit)


def _is_one_hash(one: str, other: str) -> bool:
    """Either may be the shorter: CI passes a full hash, and people type a short one."""
    short, long = sorted((one.lower(), other.lower()), key=len)
    return len(short) >= _SHORTEST_COMMIT and long.startswith(short) and set(long) <= set("0123456789abcdef")


def _of_commit(text: str, imports: Sequence[Snapshot]) -> list[Snapshot]:
    commits = {snapshot.options["commit"] for snapshot in imports if "commit" in snapshot.options}
    found = [text] if text in commits else sorted((c for c in commits if _is_one_hash(c, text)), key=len)
    if any(not found[-1].lower().startswith(commit.lower()) for commit in found):
        raise lookup.candidates(f"--against {text} fits {len(found)} commits. Give more of one:", found)
    return [snapshot for snapshot in imports if snapshot.options.get("commit") in found]


def _read(snapshot: Snapshot) -> TimingFile:
    try:
        return read_import(snapshot)
    except ValueError as error:
        raise InputError(f"The import {snapshot.id} cannot be read: {error}. Withdraw it.") from None


def _file_names(files: Sequence[TimingFile]) -> list[str]:
    """The benchmarks that are named after their files."""
    return sorted({case.benchmark for file in files if file.named_after_file for case, _ in file.timings})


def _harness(timing: Timing) -> str:
    return timing.case.protocol.partition(" ")[0]
