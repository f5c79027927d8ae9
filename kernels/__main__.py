"""`python -m kernelhouse.kernels`: the workloads on a machine without the rest of kernelhouse."""

import sys

from .harness import cli
from .registry import WORKLOADS

PROG = "python -m kernelhouse.kernels"
_COMMANDS = "commands, each with its own --help:\n" + "\n".join(
    f"  {PROG} {workload.command:<18} {workload.summary}" for workload in WORKLOADS.values()
)


def main(argv: list[str]) -> int:
    """Run the workload whose command `argv` starts with. The default is CG."""
    for workload in WORKLOADS.values():
        if argv[: len(words := workload.command.split())] == words:
            return cli.main(cli.Parser(f"{PROG} {workload.command}", workload.options), argv[len(words) :])
    if argv and not argv[0].startswith("-"):
        wants_help = argv[-1] in ("-h", "--help")
        print(_COMMANDS, file=sys.stdout if wants_help else sys.stderr)
        return 0 if wants_help else 2
    parser = cli.Parser(PROG, WORKLOADS["cg"].options)
    parser.epilog = f"{parser.epilog}\n\n{_COMMANDS}"
    return cli.main(parser, argv)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
