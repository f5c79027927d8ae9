"""Turning a search's words and filters into a condition on `core.search`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from ..errors import InputError
from ..model.dtypes import precision, storage_width
from ..model.model_names import model_name
from ..storage.database import Database, Query, Row
from .scripts import constant, script
from .search_terms import DIGEST, GPU_VARIANT, VOCABULARY, gpu_words, label, squash

LONGEST_PHRASE = 6
# A shorter word, such as 64, is more likely a size than a run's id.
SHORTEST_ID = 4
_MOST_WORDS = 30


@dataclass(frozen=True)
class Word:
    """One thing that a group must match: by any of its terms, or as part of a name, keyword or title."""

    typed: str
    terms: Sequence[str] = ()
    part: str = ""
    or_run: bool = False
    """It also matches a group with a run of this id, digest, import, commit or finding."""
    run_parts: Sequence[str] = ()
    """With `or_run`, it also matches where an entrant or one of those names contains any of these."""
    name_words: Sequence[str] = ()
    """A problem's name also matches if it has each of these as a whole word, as `gqa_h20_d128` has `h20`."""

    @property
    def kind(self) -> str:
        """The kind of its first term, such as `op` or `dtype`. It is empty for free text."""
        return self.terms[0].partition(":")[0] if self.terms else ""

    @property
    def operation(self) -> str | None:
        return self.terms[0].removeprefix("op:") if self.kind == "op" else None

    def sql(self) -> str:
        tests = [f"contains(terms, {constant(chr(10) + term + chr(10))})" for term in self.terms]
        if self.name_words:
            patterns = (constant(f"(?i)(^|[^a-z0-9]){word}($|[^a-z0-9])") for word in self.name_words)
            tests.append(" AND ".join(f"regexp_matches(benchmark, {pattern})" for pattern in patterns))
        if self.part:
            part = constant(self.part)
            tests.append(f"contains(text, {part}) OR contains(title_text, {part})")
        typed = self.typed.lower()
        digest = self.part and (found := DIGEST.fullmatch(typed)) and f"sha256:{found[1]}"
        if digest:
            tests.append(f"starts_with(group_key, {constant(digest)})")
        if self.run_parts:
            pattern = f"(?m)^entrant:.*({'|'.join(self.run_parts)})"
            tests.append(f"regexp_matches(terms, {constant(pattern)})")
        if self.or_run:
            pattern = "|".join((f"^{self.part}$", *self.run_parts))
            run_id = typed if len(typed) >= SHORTEST_ID else None
            runs = script("named_runs", id=run_id, digest=digest or None, pattern=pattern)
            tests.append(f"group_key IN ({runs})")
        return f"({' OR '.join(tests) or 'false'})"


@dataclass(frozen=True)
class Search:
    """What a group must match."""

    words: Sequence[Word] = ()
    source: str | None = None

    @property
    def operations(self) -> list[str]:
        return [word.operation for word in self.words if word.operation]

    def query(self, db: Database, select: str, order: str = "") -> Query:
        tests = [word.sql() for word in self.words]
        tests += [] if self.source is None else [f"source = {constant(self.source)}"]
        where = " AND ".join(tests) or "true"
        return db.sql(f"SELECT {select} FROM core.search WHERE {where} {order and f'ORDER BY {order}'}")


def parse(db: Database, text: str, *, one_problem: bool = False) -> list[Word]:
    """The words of a search. Neighbours that spell one thing, such as `rms norm`, become one.

    A problem's alias matches only that problem. With `one_problem`, so does its whole name, and words are
    not widened to operations or entrants.
    """
    typed = text.split()
    if len(typed) > _MOST_WORDS:
        raise InputError(f"A search takes at most {_MOST_WORDS} words.")
    phrases = {
        (start, end): " ".join(typed[start:end])
        for start in range(len(typed))
        for end in range(start + 1, min(start + LONGEST_PHRASE, len(typed)) + 1)
    }
    names = _names(db, phrases.values(), one_problem)
    words, start = [], 0
    while start < len(typed):
        for end in range(min(start + LONGEST_PHRASE, len(typed)), start, -1):
            if word := _known(phrases[start, end], names, one_problem):
                break
        words += [word] if word else _unknown(typed[start], one_problem)
        start = end
    # Punctuation alone is left out, as the bar is in `Mir | SF`.
    words = [word for word in words if word.terms or word.part] or words
    return [_with_run_parts(db, words, place) if word.or_run else word for place, word in enumerate(words)]


def gpu_filter(gpu: str | None) -> list[Word]:
    """`H100` covers its variants, and groups that name only its architecture; `H100 PCIe` only that."""
    if gpu is None:
        return []
    words = [squash(gpu)] if squash(gpu) in VOCABULARY else gpu_words(gpu) or [""]
    return [Word(gpu, _terms_for(word, ("gpu:", "arch:")) or [f"gpu:{word}"]) for word in words]


def dtype_filter(dtype: str | None) -> list[Word]:
    if dtype is None:
        return []
    return [Word(dtype, _terms_for(squash(dtype), ("dtype:",)) or [f"dtype:{precision(dtype)}"])]


def is_distinctive(term: str) -> bool:
    """Whether its spellings may match inside a name. "b200" would match "gb200", and "float16" "bfloat16"."""
    kind, _, meaning = term.partition(":")
    return kind == "op" or storage_width(meaning) in ("fp4", "fp6", "fp8")


def _with_run_parts(db: Database, words: Sequence[Word], place: int) -> Word:
    """A word may be part of a run's name together with a neighbour, or alone if no problem's name has it."""
    word = words[place]
    near = [other for other in words[max(place - 1, 0) : place + 2] if other.or_run]
    parts = [first.part + second.part for first, second in pairwise(near)]
    if not Search([Word("", part=word.part)]).query(db, "count(group_key)").column()[0]:
        parts = [word.part]
    return replace(word, run_parts=parts)


def _unknown(typed: str, one_problem: bool) -> list[Word]:
    """A word that is in no vocabulary is part of a name, unless it is a GPU's variant, as `A100-40GB` is."""
    model, *variants = gpu_words(typed) or [""]
    if (
        variants
        and not one_problem
        and _terms_for(model, ("gpu:",))
        and all(map(GPU_VARIANT.fullmatch, variants))
    ):
        return gpu_filter(typed)
    terms = [f"gpu:{model}"] if not variants and GPU_VARIANT.fullmatch(model) else []
    return [Word(typed, terms, part := squash(typed), or_run=bool(part) and not one_problem)]


def _terms_for(spelling: str, kinds: tuple[str, ...]) -> Sequence[str]:
    terms = VOCABULARY.get(spelling, ())
    return terms if terms and terms[0].startswith(kinds) else ()


def _names(db: Database, phrases: Iterable[str], one_problem: bool) -> list[Row]:
    keys = {
        key for text in phrases for key in (text.lower(), label(text), squash(text), squash(model_name(text)))
    }
    if not keys:
        return []
    tests = [f"key IN ({', '.join(map(constant, sorted(keys)))})"]
    # A bare number may stand for an alias that ends in it.
    if one_problem and len(keys) == 1 and min(keys).isdecimal():
        tests.append(f"core.is_id(key, {constant(min(keys))})")
    return db.sql(
        f"SELECT kind, key, term FROM core.names WHERE {' OR '.join(tests)} ORDER BY len(key), key"
    ).rows()


def _known(phrase: str, names: Sequence[Row], one_problem: bool) -> Word | None:
    def terms(key: str, *kinds: str) -> list[Any]:
        return [name["term"] for name in names if name["key"] == key and name["kind"] in kinds]

    part = squash(phrase)
    if named := terms(phrase.lower(), "alias", "name" if one_problem else "alias"):
        return Word(phrase, named)
    if named := terms(label(phrase), "alias"):
        return Word(phrase, named)
    if one_problem:
        if phrase.isdecimal() and (ids := [n["term"] for n in names if n["key"].endswith(f"/{phrase}")]):
            return Word(phrase, ids[:1])
        return Word(phrase, meant, part) if (meant := _terms_for(part, ("dtype:", "gpu:"))) else None
    if meant := VOCABULARY.get(part, ()):
        name_words = re.findall(r"[a-z0-9]+", phrase.lower())
        return Word(phrase, meant, part if is_distinctive(meant[0]) else "", name_words=name_words)
    if named := terms(squash(model_name(phrase)), "model") + terms(part, "entrant"):
        return Word(phrase, named, part)
    return None
