"""`python -m kernelhouse.kernels`: the workloads on a machine without the rest of kernelhouse."""

import sys
from importlib import import_module

from .harness import cli

PROG = "python -m kernelhouse.kernels"
_RERUNS = ("kernelbench", "pyc")
_RERUN_USAGE = f"""\
usage: {PROG} rerun {{{",".join(_RERUNS)}}} [option ...]

Time a published benchmark's code on this machine. Each takes --help."""


def main(argv: list[str]) -> int:
    """Run CG, or after `rerun` the named workload. Only that one's libraries have to be installed."""
    match argv:
        case ["rerun", name, *flags] if name in _RERUNS:
            parser = import_module(f".{name}.cli", __package__).parser(f"{PROG} rerun {name}")
        case ["rerun", "-h" | "--help"]:
            print(_RERUN_USAGE)
            return 0
        case ["rerun", *_]:
            print(_RERUN_USAGE, file=sys.stderr)
            return 2
        case [*flags]:
            parser = import_module(".cg.cli", __package__).parser(PROG)
            parser.epilog += f"\n\nFor KernelBench and PyC, see: {PROG} rerun --help"
    return cli.main(parser, flags)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
