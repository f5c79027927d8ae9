"""Making Ctrl-C work while DuckDB or other compiled code is running, where Python would only notice later."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ...warehouse.storage.database import interrupt_all

INTERRUPTED = 128 + signal.SIGINT


@contextmanager
def exit_on_interrupt(*, at_once: bool) -> Iterator[None]:
    """Exit with status 130 on Ctrl-C. Every write survives a kill, so most commands can stop `at_once`.

    For the others, queries are stopped, and the command ends its child processes and its Dagster run.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    interrupted = threading.Event()

    def watch() -> None:
        with os.fdopen(reading, "rb", buffering=0) as signals:
            while number := signals.read(1):
                if number[0] == signal.SIGINT:
                    if at_once:
                        os._exit(INTERRUPTED)
                    interrupted.set()
                    interrupt_all()

    threading.Thread(target=watch, daemon=True).start()
    earlier = signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    try:
        yield
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None
    except (Exception, SystemExit) as error:
        # A query that was stopped raises an error of its own, which the command may take for a failure.
        succeeded = isinstance(error, SystemExit) and not error.code
        if interrupted.is_set() and not succeeded:
            raise SystemExit(INTERRUPTED) from None
        raise
    finally:
        signal.set_wakeup_fd(earlier)
        os.close(writing)
