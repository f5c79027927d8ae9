"""The sentences around a layer's table, for the terminal and the report."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_HALF_UP, Decimal
from itertools import groupby

from ...markup import duration
from ...queries.wording import listed
from ...storage.database import Row
from .layer import Layer
from .timings import between, label

LEGEND = "~ is an estimate, and ± its error. ×bound is the headroom."


def title(one: Layer) -> str:
    return f"{one.model} on the {one.gpu}: one of {one.layers} layers, in µs"


def setup(one: Layer) -> str:
    experts = f", ep {one.ep}, {one.distribution} load on the experts" if one.distribution else ""
    return (
        f"{one.phase}, batch {one.batch}, context {one.context}, tp {one.tp}, {one.dtype} weights, "
        f"{one.kv_dtype} KV cache{experts}"
    )


def left_out(one: Layer) -> str:
    bounds = [f"{row['name']} {microseconds(row['bound_ns'])}".strip() for row in one.not_covered]
    return f"Not in the total, as no table has them. Their bounds: {', '.join(bounds)}."


def versions(one: Layer) -> dict[str, str]:
    """The version that most of each framework's times are from."""
    used = {
        name: [row["version"] for row in one.operations if row["framework"] == name and row["version"]]
        for name in one.total_ns
    }
    return {name: max(own, key=own.count, default="") for name, own in used.items()}


def lines(one: Layer) -> Iterator[Row]:
    """Each operation's `name`, `bound` and `details`, and the time, share and headroom in each framework."""
    usual = versions(one)
    for name, grouped in groupby(one.operations, lambda row: row["name"]):
        rows = {row["framework"]: row for row in grouped}
        elsewhere = "in its parts" if name == "mla_block" else "in mla_block"
        yield {
            "name": name,
            "cells": [_cell(rows[framework]) if framework in rows else [elsewhere] for framework in usual],
            "bound": microseconds(
                min(filter(None, (row["bound_ns"] for row in rows.values())), default=None)
            ),
            "details": list(_details(one, list(rows.values()), usual)),
        }


def total(one: Layer, framework: str) -> str:
    if (time_ns := one.total_ns[framework]) is None:
        return "unknown"
    own = (row for row in one.operations if row["framework"] == framework)
    return "~" * any(row["basis"] == "interpolated" for row in own) + microseconds(time_ns)


def microseconds(time_ns: float | None) -> str:
    if time_ns is None:
        return ""
    last_digit = Decimal("0.01" if time_ns < 1e5 else "0.1" if time_ns < 1e6 else "1")
    return str((Decimal(time_ns) / 1000).quantize(last_digit, ROUND_HALF_UP))


def _cell(row: Row) -> list[str]:
    if row["time_ns"] is None:
        return ["none", "", ""]
    return [
        "~" * (row["basis"] == "interpolated") + microseconds(row["time_ns"]),
        "" if row["share"] is None else f"{row['share']:.0%}",
        f"{row['headroom']:.{int(row['headroom'] < 99.5)}f}×" if row["headroom"] else "",
    ]


def _details(one: Layer, rows: Sequence[Row], usual: dict[str, str]) -> Iterator[str]:
    yield listed(rows[0]["axes"])
    estimated = [row for row in rows if row["basis"] == "interpolated"]
    for neighbours, alike in groupby(estimated, lambda row: between(row["neighbours"])):
        errors = [f"±{row['error']:.0%}" for row in alike]
        yield f"~ between {neighbours}: {errors[0] if len(set(errors)) == 1 else ', '.join(errors)}"
    if older := [label(row) for row in rows if row["version"] not in (None, usual[row["framework"]])]:
        yield f"from {', '.join(older)}"
    for other in one.other_kernels:
        if other["name"] == rows[0]["name"]:
            whose = "yours" if other["users_own"] else f"{other['source']}'s best"
            yield (
                f"{whose}, {other['measured']}: {duration(other['time_ns'])} "
                f"({other['implementation'] or other['benchmark']}, run {other['run_digest'][7:19]})"
            )
