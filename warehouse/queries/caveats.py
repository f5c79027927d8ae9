"""The remarks and caveats that `find` and `best` add to each row."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ..storage.database import Database, Row
from . import wording
from .axes import as_list, common_sizes, sizes_of
from .search_terms import usual_axis
from .sizes import Match, spans

COLUMNS = ("sizes", "measured", "remarks", "caveats")
# A group has few entrants if another size of its problem has this many times more.
_FEW = 10
_LONGEST_NOTE = 80
NOT_RANKED = "Each line leads its own group. Lines were measured in different ways, and are not ranked."
PAST_PEAK = "A share past 100% may come from a cache, or from tensor cores of a lower precision."
TOKENS = "num_tokens counts a kernel's rows: batch_size × seq_len (1 if not given), or a GEMM's m."
_CONTEXT = "context_len is the mean length of a batch's KV caches; if they are paged, in whole pages."
Said = Iterable[tuple[str, str]]
"""Pairs of a short remark and a full caveat. Either may be empty."""


class Crowds:
    """The most entrants that each problem has at any one size, on one GPU and in one data type."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._most: Counter[tuple[str, ...]] = Counter()
        for row in rows:
            self._most[self._key(row)] = max(self.most(row), row["entrants"] or 0)

    def most(self, row: Row) -> int:
        return self._most[self._key(row)]

    def has_few(self, row: Row) -> bool:
        return not row["suite_cases"] and 0 < (row["entrants"] or 0) * _FEW <= self.most(row)

    @staticmethod
    def _key(row: Row) -> tuple[str, ...]:
        return row["source"], row["benchmark"], row["device"], row["architecture"], *row["compute_dtypes"]


def described(db: Database, matches: Sequence[Match], crowds: Crowds) -> list[Row]:
    """Each match's row with its `sizes`, how it was `measured`, short `remarks` and full `caveats`."""
    sizes = [sizes_of(match.row) for match in matches]
    labels = [
        (row["source"], row["benchmark"], row["device"], str(row["compute_dtypes"]), str(size))
        for (row, *_), size in zip(matches, sizes, strict=True)
    ]
    # Rows that would look the same are told apart by how they were measured.
    alike = Counter(labels)
    notes = notes_by_run(db) if matches else {}
    rows = []
    for match, size, label in zip(matches, sizes, labels, strict=True):
        row, common = match.row, common_sizes(match.row)
        about_size = _about_suite(match) if row["suite_cases"] else _about_case(match, common)
        measured = None
        if row["title"] and (alike[label] > 1 or row["newer_stack"]):
            measured = conditions(row) or f"group {row['group_key'][7:19]}"
        said = [*about_size, *about_group(row, common, crowds, notes)]
        rows.append(row | {"sizes": size, "measured": measured} | in_columns(said))
    return rows


def in_columns(said: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    return {
        "remarks": list(dict.fromkeys(remark for remark, _ in said if remark)),
        "caveats": list(dict.fromkeys(caveat for _, caveat in said if caveat)),
    }


def notes_by_run(db: Database) -> dict[str, list[Row]]:
    notes = defaultdict(list)
    for note in db.sql("SELECT run_digest, kind, text FROM notes ORDER BY noted_at, note_id").rows():
        notes[note["run_digest"]].append(note)
    return notes


def batch_remark(row: Row, common: Row) -> str:
    """What to say where a batch is asked for, and its items are not tokens."""
    shape = next(iter((row["shapes"] or {}).values()), ())
    return f"each of the batch is {'×'.join(map(str, shape[1:]))}" if not common and len(shape) > 2 else ""


def _about_suite(match: Match) -> Said:
    known = [axis for axis in match.compared if axis.has is not None]
    if outside := {axis.axis: axis.wanted for axis in known if not spans(axis)}:
        yield f"no case near {wording.listed(outside)}", ""
    elif varied := {axis.axis: axis.wanted for axis in known if len(as_list(axis.has)) > 1}:
        yield f"not the time at {wording.listed(varied)}", ""


def _about_case(match: Match, common: Row) -> Said:
    for name, has, wanted in match.compared:
        if has is None:
            yield f"has no {name}", ""
            continue
        if has != wanted:
            yield f"{name}={has}, not {wanted}", ""
        if name == "num_tokens":
            yield "", TOKENS
        if usual_axis(name) == "batch_size":
            yield batch_remark(match.row, common), ""


def about_group(row: Row, common: Row, crowds: Crowds, notes: Mapping[str, Sequence[Row]]) -> Said:
    """What is said of a group and its leader, whatever size was asked for."""
    if row["suite_cases"]:
        yield "", "A suite's time is an average over its sizes."
    elif "context_len" in common:
        yield "", _CONTEXT
    if row["newer_stack"]:
        yield "old stack", wording.old_stack(row["newer_stack"])
    if row["architecture"] and not row["hardware"]:
        yield "", "Where the GPU is not named, the source gives only its architecture."
    if crowds.has_few(row):
        yield (
            f"another size has {crowds.most(row)} entrants",
            "The leader of a size that few entered may be far slower than the best known code.",
        )
    if (row["leader_latency_rank"] or 1) > 1:
        yield (
            "first by score, not by time",
            "Where the score and the time disagree, `kernelhouse leaderboard` has both.",
        )
    if row["entrants"] == 1:
        yield "", "A leader with 1 entrant has beaten nothing."
    if "beats_peak" in row["leader_findings"]:
        yield "", "A beats_peak time is quicker than its GPU allows: the run skips work, or is timed wrongly."
    elif (row["leader_peak_share"] or 0) > 1:
        yield "", PAST_PEAK
    yield from ((mark, "") for mark in (*row["leader_replications"], *row["leader_findings"]))
    yield from (("", caveat) for caveat in wording.rerun_caveats(row["leader_replication_caveat"]))
    for note in notes.get(row["leader_digest"], ()):
        text = " ".join(note["text"].split())
        text = text if len(text) <= _LONGEST_NOTE else f"{text[:_LONGEST_NOTE]}…"
        quoted = f" “{text}”" * (note["kind"] == "not-reproduced")
        yield f"note: {note['kind']}{quoted}", "`kernelhouse show RUN` prints a run's notes in full."


def conditions(row: Row) -> str:
    """The parts of a group's title that are neither its GPU nor its axes."""
    return ", ".join(
        part
        for part in row["title"].split(", ")
        if part.partition("=")[0] not in (row["axes"] or ()) and part not in (row["device"] or "")
    )
