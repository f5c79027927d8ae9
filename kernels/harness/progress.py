"""A progress bar on stderr: redrawn in place on a terminal, and one line per worker in a log."""

import shutil
import sys
import time
from typing import Self

_WIDTH = 20
# Drawing wakes the terminal, which competes with the timing.
_REDRAW_S = 0.25


class ProgressBar:
    """Shows which of a campaign's workers is running."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._live = sys.stderr.isatty()
        self._started = time.monotonic()
        self._drawn = 0.0
        self._label = self._case = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._draw("")

    def begin(self, index: int, label: str) -> None:
        """Announces worker number `index`, counted from 0."""
        self._label, self._drawn = label, 0.0
        if self._live:
            self.update(index, "starting", 0.0)
        else:
            print(f"[{index + 1}/{self._workers}] {label}", file=sys.stderr, flush=True)

    def update(self, index: int, case: str, share: float) -> None:
        """Shows that worker at `case`, with `share` of its work done."""
        now = time.monotonic()
        if self._live and (case != self._case or now - self._drawn > _REDRAW_S):
            self._case, self._drawn = case, now
            bar = "#" * round(_WIDTH * (index + share) / self._workers)
            minutes, seconds = divmod(round(now - self._started), 60)
            self._draw(
                f"[{bar:.<{_WIDTH}}] {index + 1}/{self._workers} {minutes}:{seconds:02} {case}  {self._label}"
            )

    def _draw(self, line: str) -> None:
        width = shutil.get_terminal_size().columns - 1
        print(f"\r{line[:width]:<{width}}", end="\r", file=sys.stderr, flush=True)
