"""A reader that dies as the out-of-memory killer would end it. A worker process must be able to import it."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from kernelhouse.sources import registry


def normalize(snapshot, sink):
    if "/big/" in snapshot.entries[0].url:
        os.kill(os.getpid(), signal.SIGKILL)
    registry.normalize(snapshot, sink)


def dies_once(snapshot, sink):
    with suppress(FileExistsError):
        Path(os.environ["DIED"]).touch(exist_ok=False)
        os.kill(os.getpid(), signal.SIGKILL)
    registry.normalize(snapshot, sink)
