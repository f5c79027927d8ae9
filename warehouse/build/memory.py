"""Limiting DuckDB's memory. By default it fills most of the machine before it spills to disk."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import duckdb

_Result = TypeVar("_Result")
_BYTES_PER_MANIFEST, _LEAST_BYTES, _MOST_BYTES = 1000, 180_000_000, 1_100_000_000
_ATTEMPTS = 6
# A commit or checkpoint that runs out of memory raises another class of error, with the same words.
_OUT_OF_MEMORY = re.compile("Out of Memory|failed to allocate|could not allocate|failed to pin")


def with_least_memory(work: Callable[[str], _Result], manifests: int) -> _Result:
    """Call `work` with a `memory_limit` sized by the number of `manifests`, which are most of the data.

    Not every step of a query can spill, so the limit is doubled whenever it proves too low.
    """
    first_bytes = min(max(_BYTES_PER_MANIFEST * manifests, _LEAST_BYTES), _MOST_BYTES)
    *limits, last = (f"{first_bytes << attempt}B" for attempt in range(_ATTEMPTS))
    for limit in limits:
        try:
            return work(limit)
        except duckdb.Error as error:
            if not _OUT_OF_MEMORY.search(str(error)):
                raise
    return work(last)


@contextmanager
def restoring_limit(connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """Restore the connection's `memory_limit` afterwards."""
    [(shown,)] = connection.execute("SELECT current_setting('memory_limit')").fetchall()
    # DuckDB cuts the size after one decimal, so setting what it shows would lower it each time.
    # It shows no limit as a size in PiB, a unit that it cannot read.
    number, unit = shown.split()
    limit = "-1" if unit == "PiB" else f"{float(number) + 0.05} {unit}"
    try:
        yield
    finally:
        connection.execute(f"SET memory_limit = '{limit}'")
