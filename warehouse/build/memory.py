"""Holding DuckDB to little memory. Left alone, it fills most of the machine before it spills to disk."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import duckdb

_Result = TypeVar("_Result")
_BYTES_PER_MANIFEST, _LEAST_BYTES, _MOST_BYTES = 1000, 180_000_000, 1_100_000_000
_ATTEMPTS = 6


def with_least_memory(work: Callable[[str], _Result], manifests: int) -> _Result:
    """Call `work` with a `memory_limit` that suits a database of so many `manifests`, which are its bulk.

    Not every step of a query can spill, so the limit is doubled whenever it proves too low.
    """
    first_bytes = min(max(_BYTES_PER_MANIFEST * manifests, _LEAST_BYTES), _MOST_BYTES)
    *limits, last = (f"{first_bytes << attempt}B" for attempt in range(_ATTEMPTS))
    for limit in limits:
        with suppress(duckdb.OutOfMemoryException):
            return work(limit)
    return work(last)
