"""Wall-clock timing, deciding when there are enough samples, and keeping the interpreter out of the way."""

import gc
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class StoppingRule:
    """When to stop taking samples. With equal `least` and `most`, it is a fixed count."""

    least: int = 5
    most: int = 100
    relative_error: float = 0.005  # of the mean: its standard error over itself
    least_s: float = 0.03  # a few very short samples can agree by chance
    most_s: float = 0.5

    def reason_to_stop(self, samples_ns: Sequence[int]) -> Literal["count", "steady", "time"] | None:
        n, total = len(samples_ns), sum(samples_ns)
        if n >= self.most:
            return "count"
        if n < max(self.least, 2) or total < self.least_s * 1e9:
            return None
        mean = total / n
        variance = sum((sample - mean) ** 2 for sample in samples_ns) / (n - 1)
        if math.sqrt(variance / n) <= self.relative_error * mean:
            return "steady"
        return "time" if total >= self.most_s * 1e9 else None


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
