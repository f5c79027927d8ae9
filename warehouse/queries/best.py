"""The best known result of each group of one operation, or of each of a model's kernels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ..errors import InputError
from ..model.model_names import model_name
from ..storage.database import Database, Row
from . import lookup, search, sizes
from .matching import Search, Word
from .scripts import script
from .search_terms import squash

DIRECTIONS = ("forward", "backward", "both")


@dataclass(frozen=True)
class Best:
    columns: list[str]
    rows: list[Row]
    """Single cases by size, and then suites. Each row's `match` is exact, below, above, largest or suite."""
    why_nothing: str | None = None


def best(
    db: Database,
    text: str = "",
    model: str | None = None,
    axes: Mapping[str, int] | None = None,
    dtype: str | None = None,
    gpu: str | None = None,
    source: str | None = None,
    direction: str | None = None,
) -> Best:
    """Each group's leader. Rows are ordered by size: none is ranked against, or divided by, another."""
    if not text.strip() and not model:
        raise InputError(
            "Name an operation, such as `best rmsnorm`, or a model, such as --model Llama-3.1-8B."
        )
    wanted = _narrowed(db, search.search_for(db, text, axes, gpu, source, dtype), model, direction)
    order = ("operation, benchmark, source, " if model else "") + "size, benchmark, device, title, group_key"
    query = wanted.at_any_size().query(db, search.COLUMNS, order)
    found = query.rows()
    ranked = [row for row in found if row["leader_digest"]]
    # A kernel of a model may lack an axis, but one that they all lack is a mistake.
    has_axes = all(any(sizes.axis_value(row, name) is not None for row in ranked) for name in wanted.axes)
    rows = (_each_kernel if model else _at_sizes)(ranked, wanted.axes) if has_axes else []
    if not rows:
        unranked = found and not ranked
        why = "Nothing that matches has a ranked run." if unranked else search.why_nothing(db, wanted)
        with db.lock:
            return Best(
                [*query.table()[0], "match", *["groups"] * bool(model), "leader_code_licence"], [], why
            )
    rows.sort(key=lambda row: row["match"] == "suite")
    licences = code_licences(db, [row["leader_digest"] for row in rows if row["leader_code_url"]])
    rows = [row | {"leader_code_licence": licences.get(row["leader_digest"])} for row in rows]
    return Best(list(rows[0]), rows)


def code_licences(db: Database, run_digests: Sequence[str]) -> dict[str, str | None]:
    """The licence of each run's code, where its manifest states one."""
    if not run_digests:
        return {}
    rows = db.sql(script("code_licences", digests=run_digests)).rows()
    return {row["run_digest"]: row["licence"] for row in rows}


def _narrowed(db: Database, wanted: Search, model: str | None, direction: str | None) -> Search:
    """An operation or data type stands for itself alone, and one pass is never listed with another."""
    if direction not in (None, *DIRECTIONS):
        raise InputError(f"The direction is forward, backward or both, not {direction!r}.")
    words = [
        Word(word.typed, word.terms[:1]) if word.kind in ("op", "pass", "dtype") else word
        for word in wanted.words
    ]
    if model:
        words.append(_model(db, model))
    if direction or not any(word.kind == "pass" for word in words):
        direction = direction or "forward"
        words.append(Word(f"--direction {direction}", [f"pass:{direction}"]))
    return replace(wanted, words=words)


def _model(db: Database, typed: str) -> Word:
    known = db.sql("SELECT name FROM core.names WHERE kind = 'model' ORDER BY name").column()
    key = squash(model_name(typed))
    found = [name for name in known if squash(name) == key] or [name for name in known if key in squash(name)]
    if len(found) == 1:
        return Word(typed, [f"model:{found[0]}"])
    if found:
        raise lookup.candidates(f"{typed!r} matches {len(found)} models. Name one:", found)
    from difflib import get_close_matches

    near = get_close_matches(model_name(typed), known, 6, 0.5) or known
    raise lookup.candidates(
        f"No problem names the model {typed!r}." + " Some that are named:" * bool(near), near
    )


def _at_sizes(rows: Sequence[Row], axes: Mapping[str, int]) -> list[Row]:
    suites = [row | {"match": "suite"} for row in rows if row["suite_cases"] and _covers(row, axes)]
    return sizes.nearest(rows, axes) + suites


def _covers(suite: Row, axes: Mapping[str, int]) -> bool:
    """Whether a suite has each fixed size, and cases on both sides of each that varies."""
    found = [(sizes.axis_value(suite, name), wanted) for name, wanted in axes.items()]
    return all(
        min(value) <= wanted <= max(value) if isinstance(value, list) else value == wanted
        for value, wanted in found
    )


def _each_kernel(rows: Sequence[Row], axes: Mapping[str, int]) -> list[Row]:
    """One group for each kernel: at the sizes nearest to `axes`, if it has them, and else at its largest."""
    chosen = []
    for _, grouped in groupby(rows, lambda row: (row["benchmark"], row["source"])):
        groups = list(grouped)
        own = {name: value for name, value in axes.items() if sizes.axis_value(groups[0], name) is not None}
        if cases := sizes.closest(groups, own):
            last = [row for row in cases if row["problem_key"] == cases[-1]["problem_key"]]
            row = max(last, key=lambda row: row["entrants"]) | ({} if own else {"match": "largest"})
        else:
            # Of a suite's boards, the one that most have entered; and of two such, the newer stack's.
            row = max(reversed(groups), key=lambda row: row["entrants"])
            row = row | {"match": "suite" if row["suite_cases"] else "largest"}
        chosen.append(row | {"groups": len(groups)})
    return chosen
