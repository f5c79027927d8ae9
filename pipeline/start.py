"""The `kernelhouse` script. It sets up Ctrl-C first, before any slow import."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable

INTERRUPTED = 128 + signal.SIGINT
# On Ctrl-C, these commands and the workloads first end their child processes or Dagster run.
# The others exit at once, since a kill never leaves a half-written file in place.
_NEED_CLEANUP = {"run", "ui", "fleet"}


def main() -> None:
    gc.set_threshold(50_000)  # At the default of 700, collecting takes 7% of the time of our imports.
    interrupted = threading.Event()
    stop_queries: Callable[[], None] | None = None

    def watch(pipe: int) -> None:
        """In a thread, since Python runs no signal handler while DuckDB or other compiled code is busy."""
        while number := os.read(pipe, 1):
            if number[0] == signal.SIGINT:
                if stop_queries is None:
                    os._exit(INTERRUPTED)
                interrupted.set()
                stop_queries()

    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    threading.Thread(target=watch, args=[reading], daemon=True).start()
    try:
        from ..kernels.registry import WORKLOADS
        from ..warehouse.storage.database import interrupt_all
        from . import cli

        workloads = {workload.command.split()[0] for workload in WORKLOADS.values()}
        if (_NEED_CLEANUP | workloads).intersection(sys.argv[1:2]):
            stop_queries = interrupt_all
        cli.main()
    except BaseException as error:
        # A query that was stopped raises an error of its own, which the command may take for a failure.
        succeeded = isinstance(error, SystemExit) and not error.code
        if isinstance(error, KeyboardInterrupt) or (interrupted.is_set() and not succeeded):
            raise SystemExit(INTERRUPTED) from None
        raise
    finally:
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # A shell's background job ignores it.
            signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
        gc.freeze()  # Else Python spends a fifth of a second collecting what the exit frees anyway.


if __name__ == "__main__":
    main()
