"""The best known result of each group of one operation, or of each of a model's kernels."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from ..errors import InputError
from ..model.model_names import model_name
from ..storage.database import Database, Row
from . import caveats, lookup, search, sizes
from .answer import Answer
from .axes import Size, axis_value, common_sizes, compare
from .matching import Search, Word
from .scripts import script
from .search_terms import squash
from .sizes import Match

DIRECTIONS = ("forward", "backward", "both")
BY_SIZE = "size, benchmark, device, title, group_key"
_NOT_WHOLE = "These are only the kernels that a source links to the model, so they do not add up to a layer."


class ModelSearch(Search):
    """A search for one group of each of a model's kernels."""


def leaders(db: Database, wanted: Search, asked: Sequence[Size]) -> Answer:
    """Each group's leader: single cases by size, and then suites. None is ranked against another.

    `wanted` is from `narrowed`. Each row's `match` is exact, below, above, largest or suite.
    """
    model = isinstance(wanted, ModelSearch)
    order = "operation, benchmark, source, " * model + BY_SIZE
    query = wanted.query(db, search.COLUMNS, order)
    added = [*caveats.COLUMNS, "match", *["groups"] * model, "leader_code_licence"]
    found = query.rows()
    ranked = [row for row in found if row["leader_digest"]]
    if found and not ranked:
        return Answer([], ["Nothing that matches has a ranked run."], query, added)
    crowds = caveats.Crowds(ranked)
    # Some of a model's kernels may lack an axis. If every kernel lacks it, the user mistyped it.
    usable = [] if search.lacking_axes(ranked, asked[0]) else asked
    by_size = [_each_kernel(ranked, size, crowds) if model else _at_size(ranked, size) for size in usable]
    matches = sizes.once_each((match for matches in by_size for match in matches), ranked)
    if not matches:
        return Answer([], [search.why_nothing(db, wanted, asked, ranked)], query, added)
    matches.sort(key=lambda match: match.kind == "suite")
    licences = code_licences(db, [row["leader_digest"] for row, *_ in matches if row["leader_code_url"]])
    rows = caveats.described(db, matches, crowds)
    groups = Counter(map(_kernel, ranked))
    head_sizes = [size for row in ranked if model and (size := axis_value(row, "head_dim"))]
    for row, match in zip(rows, matches, strict=True):
        row["caveats"] = [caveats.NOT_RANKED, *[_NOT_WHOLE] * model, *row["caveats"]]
        row["match"] = match.kind
        if model:
            row["groups"] = groups[_kernel(row)]
            if row["operation"] == "rmsnorm" and axis_value(row, "hidden_size") in head_sizes:
                row["remarks"].append("as wide as a head, so its rows may be tokens × heads")
        row["leader_code_licence"] = licences.get(row["leader_digest"])
    missing = [
        size
        for size, matches in zip(asked, by_size, strict=True)
        if any(match.kind in ("below", "above") for match in matches)
    ]
    notes = [f"{search.no_such_size(missing)} The nearest below and above are shown."] if missing else []
    if model:
        notes = [f"Each kernel is at the largest of its sizes{' nearest to those asked for' * any(asked)}."]
    return Answer(rows, notes, query, added)


def code_licences(db: Database, run_digests: Sequence[str]) -> dict[str, str | None]:
    """The licence of each run's code, where its manifest states one."""
    if not run_digests:
        return {}
    rows = db.sql(script("code_licences", digests=run_digests)).rows()
    return {row["run_digest"]: row["licence"] for row in rows}


def narrowed(
    db: Database, wanted: Search, model: str | None, direction: str | None, any_model: bool
) -> Search:
    """Match the operation and dtype exactly, without related ones, and only one direction.

    With `any_model`, a model that no problem names finds nothing, and is no error.
    """
    if direction not in (None, *DIRECTIONS):
        raise InputError(f"The direction is forward, backward or both, not {direction!r}.")
    words = [
        Word(word.typed, word.terms[:1]) if word.kind in ("op", "pass", "dtype") else word
        for word in wanted.words
    ]
    if model:
        words.insert(0, _model(db, model, any_model))
    if direction or not any(word.kind == "pass" for word in words):
        direction = direction or "forward"
        words.append(Word(f"--direction {direction}", [f"pass:{direction}"]))
    return (ModelSearch if model else Search)(words, wanted.source)


def _model(db: Database, typed: str, any_model: bool) -> Word:
    known = db.sql("SELECT name FROM core.names WHERE kind = 'model' ORDER BY name").column()
    key = squash(model_name(typed))
    found = [name for name in known if squash(name) == key] or [name for name in known if key in squash(name)]
    if len(found) == 1:
        return Word(typed, [f"model:{found[0]}"])
    if any_model:
        return Word(typed, [f"model:{model_name(typed)}"])
    if found:
        raise lookup.candidates(f"{typed!r} matches {len(found)} models. Name one:", found)
    from difflib import get_close_matches

    near = get_close_matches(model_name(typed), known, 6, 0.5) or known
    raise lookup.candidates(
        f"No problem names the model {typed!r}." + " Some that are named:" * bool(near), near
    )


def _at_size(rows: Sequence[Row], size: Size) -> list[Match]:
    suites = [Match(row, "suite", compare(row, size)) for row in rows if row["suite_cases"]]
    return sizes.nearest(rows, size) + [suite for suite in suites if all(map(sizes.spans, suite.compared))]


def _kernel(row: Row) -> tuple[str, str]:
    return row["benchmark"], row["source"]


def _each_kernel(rows: Sequence[Row], size: Size, crowds: caveats.Crowds) -> list[Match]:
    return [_one_group(list(groups), size, crowds) for _, groups in groupby(rows, _kernel)]


def _one_group(groups: Sequence[Row], size: Size, crowds: caveats.Crowds) -> Match:
    """Choose one group of a kernel: the largest of those nearest to `size`, on the axes that it has."""
    if axis_value(groups[0], "m") is None:
        # What a GEMM calls m, a model's other kernels call num_tokens.
        size = {"num_tokens" if name.lower() == "m" else name: value for name, value in size.items()}
    lacking = search.lacking_axes(groups, size)
    own = {name: value for name, value in size.items() if name not in lacking}
    if not (cases := sizes.closest(groups, own)):
        # Prefer a board of the current stack, and then the one with the most entrants.
        row = max(reversed(groups), key=lambda row: (not row["newer_stack"], row["entrants"]))
        return Match(row, "suite" if row["suite_cases"] else "largest", compare(row, own or size))
    cases = [case for case in cases if not crowds.has_few(case.row)] or cases
    largest = max(reversed(cases), key=lambda case: _load(case.row)).row["problem_key"]
    match = max(
        (case for case in cases if case.row["problem_key"] == largest), key=lambda case: case.row["entrants"]
    )
    return match if own else Match(match.row, "largest", compare(match.row, size))


def _load(row: Row) -> int:
    """Tokens × context, to order a kernel's cases. Input sizes would include a cache's unread pages."""
    common = common_sizes(row)
    return int(common.get("num_tokens", 1) * common.get("context_len", 1))
