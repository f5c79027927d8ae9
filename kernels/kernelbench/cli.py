"""The command line of `rerun kernelbench`."""

from ..harness import cli
from .method import MODES, PRECISIONS
from .options import KernelBenchOptions

_EPILOG = """\
examples that need a GPU and the network:
  %(prog)s --level 1 --host my-h100
  %(prog)s --revision 423217d --problem 1/42,2/1-10 --mode compile --precision bf16

examples that need PyTorch and your own problems:
  %(prog)s --repo ~/my-problems --device cpu --baseline results/timing/my-box

exit status: 0 done; 1 a problem failed; 2 bad usage, an unreadable repository, or no GPU"""


def parser(prog: str) -> cli.Parser:
    """The flags of `KernelBenchOptions`."""
    result = cli.Parser(
        prog,
        KernelBenchOptions,
        usage="%(prog)s [--level LIST] [--problem LIST] [--out FILE] [option ...]",
        description="Time KernelBench's reference models here, and audit its check.\n"
        "This executes the repository's Python code.",
        epilog=_EPILOG,
    )
    result.add_repository(KernelBenchOptions.upstream, "problem")
    add = result.add_argument
    add("--level", action="append", metavar="LIST", help="such as 1,2 (default: all but level 4)")
    add("--problem", action="append", metavar="LIST", help="such as 1/42,2/1-10")
    add("--mode", help=f"{', '.join(MODES)} (default: eager)")
    add("--precision", help=f"{', '.join(PRECISIONS)} (default: fp32)")
    add("--trials", metavar="N", help="a fixed count; upstream's is 100 (default: until the mean is steady)")
    add("--device", help="cuda, cpu (default: cuda)")
    add(
        "--inputs",
        metavar="WHERE",
        help="make inputs and weights on the device (default), or on the cpu for upstream's exact values",
    )
    add("--no-audit", dest="audit", action="store_false", help="skip the audit, and the FLOP and byte counts")
    add(
        "--baseline",
        metavar="PATH",
        help="also write upstream's baseline_time_torch.json to this folder or file",
    )
    result.add_host_and_out()
    return result
