"""Wall-clock timing, and keeping the interpreter out of the way of it."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def elapsed_ns(call: Callable[[], object], fence: Callable[[], object], repetitions: int = 1) -> int:
    """The wall time of `repetitions` calls. `fence` waits for work that they left running."""
    clock, calls = time.perf_counter_ns, range(repetitions)
    fence()
    start = clock()
    for _ in calls:
        call()
    fence()
    return clock() - start


def busy_wait(seconds: float) -> None:
    """Wait without sleeping: a core that slept starts the next sample cold."""
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


@contextmanager
def collector_paused() -> Iterator[None]:
    """Keep Python's garbage collector from running inside a sample."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
