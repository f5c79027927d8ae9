"""Searching every source for problems, and suggesting alternatives when nothing matches."""

from collections import Counter
from collections.abc import Sequence

from ..storage.database import Database, Row, literal
from . import caveats, sizes
from .answer import Answer
from .axes import Axes, Size, asked_sizes, common_sizes, compare
from .matching import Search, Word, dtype_filter, gpu_filter, parse
from .search_terms import VOCABULARY, squash, usual_axis
from .wording import either, listed

COLUMNS = "* EXCLUDE (size, text, title_text, terms, lines)"
_SUGGESTED = 4
_AXES_NAMED = 12


def search_for(
    db: Database, text: str, gpu: str | None = None, source: str | None = None, dtype: str | None = None
) -> Search:
    return Search([*parse(db, text), *gpu_filter(gpu), *dtype_filter(dtype)], source)


def find(
    db: Database,
    text: str = "",
    axes: Axes | None = None,
    gpu: str | None = None,
    source: str | None = None,
    dtype: str | None = None,
) -> Answer:
    """A row for each matching group. The operation that was asked for comes before related ones.

    Groups are ordered by name and size, and never ranked. If no single case has a size that was asked for,
    `related` has those of the nearest sizes.
    """
    asked, search = asked_sizes(axes), search_for(db, text, gpu, source, dtype)
    first = "".join(f"operation IS DISTINCT FROM {literal(operation)}, " for operation in search.operations)
    order = f"{first}direction <> 'forward', source, benchmark, size, problem_key, title, group_key"
    query = search.query(db, COLUMNS, order)
    found = query.rows()
    exact, timed = [], set()
    for row in found:
        if has := [size for size in asked if sizes.has_size(row, size)]:
            exact.append(sizes.Match(row, "exact", compare(row, has[0])))
            timed |= set() if row["suite_cases"] else set(map(listed, has))
    missing = [size for size in asked if size and listed(size) not in timed]
    near = sizes.once_each((match for size in missing for match in sizes.nearest(found, size)), found)
    crowds = caveats.Crowds(found)
    notes = [no_such_size(missing)] if near else []
    if not exact and not near:
        notes = [why_nothing(db, search, asked, found)]
    rows, nearest = (caveats.described(db, matches, crowds) for matches in (exact, near))
    return Answer(rows, notes, query, caveats.COLUMNS, related=nearest)


def no_such_size(missing: Sequence[Size]) -> str:
    return f"No single case has {either([listed(size, ', ') for size in missing], most=4)}."


def lacking_axes(rows: Sequence[Row], size: Size) -> list[str]:
    """The axes of `size` that no row has."""
    return [
        name
        for name, value in size.items()
        if not any(axis.has is not None for row in rows for axis in compare(row, {name: value}))
    ]


def why_nothing(db: Database, search: Search, asked: Sequence[Size], found: Sequence[Row]) -> str:
    """Which word, filter or size matches nothing, and what is near it. `found` has matches of any size."""
    if found:
        lacking = lacking_axes(found, asked[0])
        # Only the commonest, since there may be hundreds.
        counts = Counter(name.lower() for row in found for name in row["axes"] or () if name != "seed")
        names = sorted(name for name, _ in counts.most_common(_AXES_NAMED))
        names += sorted({name for row in found for name in common_sizes(row)} - set(map(usual_axis, names)))
        names += ["and more"] * (len(counts) > _AXES_NAMED)
        what = f"the axis {lacking[0]}" if lacking else "these sizes"
        return f"No match has {what}." + (f" Their axes are {', '.join(names)}." if names else "")
    for word in search.words:
        if not _count(db, Search([word])):
            return f"No problem matches {word.typed!r}.{_suggestion(db, word)}"
    if search.source is not None and not _count(db, Search(source=search.source)):
        known = Search().query(db, "DISTINCT source", "source").column()
        return f"No source is named {search.source!r}." + (f" Choose {either(known)}." if known else "")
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
