"""Wall time, CPU time and peak memory of a whole process, its children included. Linux only."""

import os
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

KERNELHOUSE = Path(sys.executable).with_name("kernelhouse")


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(command: Sequence[object], environment: Mapping[str, str]) -> Measured:
    os.sync()  # So that no process waits on what an earlier one wrote.
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), env=os.environ | dict(environment), stdout=subprocess.PIPE, text=True
    )
    peaks, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            peaks.append(_resident_bytes(process.pid))

    threading.Thread(target=watch).start()
    assert process.stdout
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    done.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} failed with status {process.returncode}")
    # Sampling sees the sum over processes; the kernel's own figure sees a spike between samples.
    # A child inherits that figure from us, so it tells only if it is above ours.
    if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        peaks.append(usage.ru_maxrss * 1024)
    return Measured(seconds, usage.ru_utime + usage.ru_stime, max(peaks) / 1e6, output)


def _resident_bytes(pid: int) -> int:
    with suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = [
            int(c)
            for task in Path(f"/proc/{pid}/task").iterdir()
            for c in (task / "children").read_text().split()
        ]
        return own + sum(map(_resident_bytes, children))
    return 0
