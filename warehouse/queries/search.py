"""Searching every source for problems, and saying what is near when nothing matches."""

from collections.abc import Mapping

from ..storage.database import Database, Query, Row, literal
from . import sizes
from .matching import Search, Word, dtype_filter, gpu_filter, parse
from .search_terms import VOCABULARY, axis_spellings, squash
from .wording import either

COLUMNS = "* EXCLUDE (size, text, title_text, terms, lines)"
_SUGGESTED = 4


def search_for(
    db: Database,
    text: str,
    axes: Mapping[str, int] | None = None,
    gpu: str | None = None,
    source: str | None = None,
    dtype: str | None = None,
) -> Search:
    return Search([*parse(db, text), *gpu_filter(gpu), *dtype_filter(dtype)], source, axes or {})


def find(db: Database, search: Search) -> Query:
    """A row for each matching group. The operation that was asked for comes first, and small sizes do.

    The order is by name and size: nothing here ranks one group against another.
    """
    asked = "".join(f"operation IS DISTINCT FROM {literal(operation)}, " for operation in search.operations)
    order = f"{asked}direction <> 'forward', source, benchmark, size, problem_key, title, group_key"
    return search.query(db, COLUMNS, order)


def nearest(db: Database, search: Search) -> list[Row]:
    """The groups at the sizes next below and above those that were asked for."""
    return sizes.nearest(find(db, search.at_any_size()).rows(), search.axes)


def why_nothing(db: Database, search: Search) -> str:
    """Which word or filter matches nothing, and what is near it."""
    for word in search.words:
        if not _count(db, Search([word])):
            return f"No problem matches {word.typed!r}.{_suggestion(db, word)}"
    if search.source is not None and not _count(db, Search(source=search.source)):
        known = Search().query(db, "DISTINCT source", "source").column()
        return f"No source is named {search.source!r}." + (f" Choose {either(known)}." if known else "")
    if search.axes and (rows := search.at_any_size().query(db, "DISTINCT axes").column()):
        names = sorted({name.lower() for axes in rows for name in axes or ()})
        lacking = [name for name in search.axes if not set(axis_spellings(name)) & set(names)]
        what = f"the axis {lacking[0]}" if lacking else "these sizes"
        return f"No match has {what}." + (f" Their axes are {', '.join(names[:12])}." if names else "")
    for word in reversed(search.words):
        others = Search([other for other in search.words if other.typed != word.typed], search.source)
        if count := _count(db, others):
            instead = _other_choices(db, word, others)
            return f"No problem matches all of that. Without {word.typed!r}, {count:,} would{instead}."
    return "No problem matches. Try fewer words, or leave out a filter."


def _count(db: Database, search: Search) -> int:
    return int(search.query(db, "count(DISTINCT (source, benchmark))").column()[0])


def _other_choices(db: Database, word: Word, others: Search) -> str:
    """The GPUs or data types that the other words do have."""
    kinds = {"gpu": ("device", "on"), "arch": ("device", "on"), "dtype": ("compute_dtypes[1]", "in")}
    column, preposition = kinds.get(word.kind, ("NULL", ""))
    values = [value for value in others.query(db, f"DISTINCT {column}", "ALL").column() if value]
    return f", {preposition} {either(values)}" if values else ""


def _suggestion(db: Database, word: Word) -> str:
    if word.kind in ("gpu", "arch", "dtype"):
        instead = _other_choices(db, word, Search()).removeprefix(", ")
        return f" Results here are {instead}." if instead else ""
    near = _similar_words(db, word)
    return f" Did you mean {either(near)}?" if near else ""


def _similar_words(db: Database, word: Word) -> list[str]:
    from difflib import get_close_matches

    names = db.sql("SELECT name FROM core.names WHERE kind <> 'alias' ORDER BY ALL").column()
    spelled = {spelling: spelling for spelling in VOCABULARY} | {squash(name): name for name in names}
    spelled.pop(squash(word.typed), None)
    near = [
        spelled[key] for key in get_close_matches(squash(word.typed)[:100], spelled, 2 * _SUGGESTED, 0.75)
    ]
    return [name for name in near if _count(db, Search(parse(db, name[:60])))][:_SUGGESTED]
