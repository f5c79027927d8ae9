"""A progress bar on stderr: redrawn in place on a terminal, and one line per step in a log."""

import shutil
import sys
import time
from collections.abc import Callable
from typing import Self

_WIDTH = 20
# Drawing wakes the terminal, which competes with the timing.
_REDRAW_S = 0.25


class ProgressBar:
    """Shows which of a campaign's steps is running."""

    def __init__(self, steps: int, notify: Callable[[str], object]) -> None:
        self._steps, self._notify = steps, notify
        self._live = sys.stderr.isatty()
        self._started = time.monotonic()
        self._drawn = 0.0
        self._label = self._doing = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._draw("")

    def begin(self, index: int, label: str) -> None:
        """Announce step number `index`, counted from 0."""
        self._label, self._drawn = label, 0.0
        if self._live:
            self.update(index, "starting", 0.0)
        else:
            self._notify(f"[{index + 1}/{self._steps}] {label}")

    def update(self, index: int, doing: str, share: float) -> None:
        """Show what that step is `doing`, with `share` of its work done."""
        now = time.monotonic()
        if self._live and (doing != self._doing or now - self._drawn > _REDRAW_S):
            self._doing, self._drawn = doing, now
            bar = "#" * round(_WIDTH * (index + share) / self._steps)
            minutes, seconds = divmod(round(now - self._started), 60)
            self._draw(
                f"[{bar:.<{_WIDTH}}] {index + 1}/{self._steps} {minutes}:{seconds:02} {doing}  {self._label}"
            )

    def _draw(self, line: str) -> None:
        width = shutil.get_terminal_size().columns - 1
        print(f"\r{line[:width]:<{width}}", end="\r", file=sys.stderr, flush=True)
