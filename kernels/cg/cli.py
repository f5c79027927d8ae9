"""The command line of the CG workload."""

from ..harness import cli
from .candidates import ENTRIES
from .cases import SUITES
from .options import CgOptions
from .plan import FILE_DEFAULTS, FIXTURE_DEFAULTS
from .presets import PRESETS
from .problems import SEED

_EXAMPLES = """\
examples:
  %(prog)s --preset quick
  %(prog)s --case dense-256 --threads 2 --scope api --candidates native,numpy-dsymv

examples that need the made-up files in a clone's docs/examples:
  %(prog)s --matrix docs/examples/chain.mtx

examples that need a GPU:
  %(prog)s --preset targets --device cuda --host h100 --out h100.json

exit status: 0 done; 1 a candidate or a worker failed; 2 bad usage or an unreadable input"""


def _defaults(option: str) -> str:
    return f"(default: {getattr(FIXTURE_DEFAULTS, option)}; for --matrix, {getattr(FILE_DEFAULTS, option)})"


def parser(prog: str) -> cli.Parser:
    """The flags of `CgOptions`."""
    presets = "\n".join(f"  {name:<8} {preset.summary}" for name, preset in PRESETS.items())
    result = cli.Parser(
        prog,
        CgOptions,
        usage="%(prog)s [--preset NAME] [--device cpu|cuda] [--out FILE] [option ...]",
        description="Time conjugate-gradient solvers against each other, and write the samples to a file.",
        epilog=f"presets:\n{presets}\n\n{_EXAMPLES}",
    )
    add = result.add_argument
    add("--preset", metavar="NAME", help="listed below (default: default)")
    add("--device", choices=ENTRIES, help="where the solvers run (default: cpu)")
    result.add_host_and_out()

    add = result.add_argument_group(
        "what to time", "Each overrides the preset. A LIST is comma-separated."
    ).add_argument

    def add_list(flag: str, text: str) -> None:
        add(flag, action="append", metavar="LIST", help=text)

    add_list("--suite", ", ".join(SUITES))
    add_list("--case", "fixtures by name, such as dense-1024 or poisson-64")
    add(
        "--matrix",
        action="append",
        metavar="FILE",
        help="a symmetric positive definite Matrix Market file, plain or gzipped; may be repeated",
    )
    add_list(
        "--candidates", "; ".join(f"on {device}: {', '.join(names)}" for device, names in ENTRIES.items())
    )
    add_list("--preconditioner", f"none, jacobi {_defaults('preconditioner')}")
    add_list("--algorithm", "standard, explicit")
    add_list("--scope", "prepared, api, session (CUDA)")
    add_list("--threads", "CPU threads, such as 1,2")
    add_list(
        "--refresh",
        f"restart every N updates; 0 means only after a false convergence {_defaults('residual_refresh')}",
    )
    add("--maxiter", metavar="N", help=f"the most updates {_defaults('maxiter')}")

    add = result.add_argument_group("sampling").add_argument
    add("--rounds", metavar="N", help="timed rounds, rounded up to whole Williams cycles")
    add("--warmups", metavar="N", help="untimed rounds before those")
    add("--repetitions", metavar="N", help="solves in one sample")
    add("--seed", metavar="N", help=f"of the problems (default: {SEED})")
    return result
