"""Working under `ulimit -v`, as on clusters.

Libraries start a thread or three for each core, and every thread reserves tens of megabytes that it never
uses. With 128 cores that is over 50 GB, so under a limit the limit sets the number of threads.
"""

import os
import resource
import sys
from functools import cache

_BYTES_PER_THREAD = 1_500_000_000
_M_ARENA_MAX = -8  # From glibc's malloc.h.


@cache
def fit() -> dict[str, int]:
    """Size the thread pools that are yet to start, here and in child processes. Returns DuckDB's settings."""
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY or sys.platform != "linux":
        return {}
    import ctypes

    threads = max(min(limit // _BYTES_PER_THREAD, len(os.sched_getaffinity(0))), 1)
    for variable in ("OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "MALLOC_ARENA_MAX"):
        os.environ.setdefault(variable, str(threads))
    # glibc read its variable when this process began. Each arena reserves 64 MB.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, threads)
    return {"threads": threads, "async_threads": threads}
