"""The `kernelhouse` script. It imports nothing slow before it can answer Ctrl-C."""

import os
import signal

INTERRUPTED = 130


def main() -> None:
    usual = signal.getsignal(signal.SIGINT)
    # A shell's background job ignores the signal, and should go on doing so.
    at_once = usual if usual == signal.SIG_IGN else lambda *_: os._exit(INTERRUPTED)
    signal.signal(signal.SIGINT, at_once)
    from . import cli

    try:
        signal.signal(signal.SIGINT, usual)
        cli.main()
    except KeyboardInterrupt:
        os._exit(INTERRUPTED)
    finally:
        signal.signal(signal.SIGINT, at_once)
