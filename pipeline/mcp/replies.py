"""The reply of every tool, made to fit a model's context."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from typing_extensions import TypedDict

from ...warehouse import markup
from ...warehouse.errors import InputError

MOST_BYTES = 20_000
# Room for the caveats about paging and cutting.
_BUDGET = MOST_BYTES - 1_000
_DIGEST = re.compile(r"sha256:([0-9a-f]{12})[0-9a-f]{52}")
Row = dict[str, Any]


class Reply(TypedDict):
    """A page of `rows` out of `total`. For more, call again with `next_offset`. Heed the `caveats`."""

    total: int | None
    next_offset: int | None
    caveats: list[str]
    summary: Row
    rows: list[Row]


def as_text(value: object) -> str:
    return markup.printable(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def brief(row: Row, without: Sequence[str] = ()) -> Row:
    """The row with no empty values, six significant digits, and twelve digits of each digest."""
    return {
        key: _brief(value)
        for key, value in markup.json_value(row).items()
        if key not in without and value not in (None, [], {})
    }


def _brief(value: Any) -> Any:
    match value:
        case dict():
            return {key: _brief(item) for key, item in value.items()}
        case list():
            return [brief(item) if isinstance(item, dict) else _brief(item) for item in value]
        case float():
            return round(value) if abs(value) >= 1e5 or value.is_integer() else float(f"{value:.6g}")
        case str() if digest := _DIGEST.fullmatch(value):
            return digest[1]
    return value


def of_answer(
    rows: Sequence[Row],
    caveats: Sequence[str] = (),
    *,
    limit: int | None = None,
    offset: int = 0,
    without: Sequence[str] = (),
    summary: Row | None = None,
) -> Reply:
    """As in a terminal's table, each caveat of the page's rows is said once."""
    chosen = rows[offset : limit and offset + limit]
    lines = ((brief(row, [*without, "caveats"]), row.get("caveats") or ()) for row in chosen)
    return with_total(page(lines, caveats, brief(summary or {})), offset, len(rows))


def page(lines: Iterable[tuple[Row, Sequence[str]]], caveats: Sequence[str], summary: Row) -> Reply:
    """As many rows as fit, each with its caveats. If not even one does, its longest values are cut."""
    reply = Reply(total=None, next_offset=None, caveats=list(caveats), summary=summary, rows=[])
    size = _size(reply)
    for row, own in lines:
        new = [caveat for caveat in dict.fromkeys(own) if caveat not in reply["caveats"]]
        size += _size(row) + _size(new)
        if size > _BUDGET and reply["rows"]:
            break
        reply["rows"].append(row)
        reply["caveats"] += new
    if cut := list(dict.fromkeys(_cut_to_fit(reply))):
        names = ", ".join(name[:40] for name in cut[:10])
        reply["caveats"].append(f"Cut to fit: {names}. Narrow the question, or read it in pieces with sql.")
    return reply


def with_total(reply: Reply, offset: int, total: int | None) -> Reply:
    """Say how to get the rest. `total` is None if there are more rows, but nobody knows how many."""
    end = offset + len(reply["rows"])
    if offset and not reply["rows"] and total:
        raise InputError(f"The offset skips every row. There are {total:,}.")
    reply["total"] = total
    if total is None or end < total:
        reply["next_offset"] = end
        of = "; counting them all takes too long" if total is None else f" of {total:,}"
        more = f"For more, call again with offset={end}, or narrow the question."
        reply["caveats"].append(f"These are rows {offset + 1:,} to {end:,}{of}. {more}")
    return reply


def _size(value: object) -> int:
    return len(as_text(value).encode())


def _cut_to_fit(reply: Reply) -> Iterator[str]:
    """Shorten the largest value until the reply fits, and yield the key of each that was."""
    while (excess := _size(reply) - _BUDGET) > 0:
        parent: Any = reply
        value: Any = reply
        key: str | int = ""
        name = ""
        # Go down to the value that makes up most of its parent.
        while isinstance(value, dict | list) and value:
            sizes = {k: _size(value[k]) for k in (value if isinstance(value, dict) else range(len(value)))}
            largest = max(sizes, key=sizes.__getitem__)
            if parent is not value and len(value) > 1 and sizes[largest] < min(excess, _size(value) // 4):
                break
            parent, key, value = value, largest, value[largest]
            name = key if isinstance(key, str) else name
        keep = int(len(value) * max(1 - excess / _size(value), 0.1)) if hasattr(value, "__len__") else 0
        if not keep:
            del parent[key]
        elif isinstance(value, dict):
            parent[key] = dict(islice(value.items(), keep))
        else:
            parent[key] = value[:keep]
        yield name
