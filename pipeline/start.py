"""The `kernelhouse` script. It imports nothing slow before it can answer Ctrl-C."""

import gc
import os
import signal


def _exit_interrupted(*_: object) -> None:
    os._exit(128 + signal.SIGINT)


def main() -> None:
    usual = signal.getsignal(signal.SIGINT)
    # A shell's background job ignores the signal, and should go on doing so.
    at_once = usual if usual == signal.SIG_IGN else _exit_interrupted
    signal.signal(signal.SIGINT, at_once)
    from . import cli

    try:
        signal.signal(signal.SIGINT, usual)
        cli.main()
    except KeyboardInterrupt:
        _exit_interrupted()
    finally:
        signal.signal(signal.SIGINT, at_once)
        gc.freeze()  # Else Python spends a fifth of a second collecting what the exit frees anyway.
