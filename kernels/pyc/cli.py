"""The command line of `rerun pyc`."""

from ..harness import cli
from .options import PycOptions

_EPILOG = """\
examples that need a GPU, nvcc and the network:
  %(prog)s --host my-h100
  %(prog)s --revision fdf1563 --kernel hopper_cublaslt_bf16,hopper_tensor_core_bf16_async

exit status: 0 done; 1 a kernel failed, or none could run here; 2 bad usage or an unreadable repository"""


def parser(prog: str) -> cli.Parser:
    """The flags of `PycOptions`."""
    result = cli.Parser(
        prog,
        PycOptions,
        usage="%(prog)s [--kernel LIST] [--out FILE] [option ...]",
        description="Compile PyC's CUDA kernels with nvcc, and time them here.\n"
        "This executes the repository's code.",
        epilog=_EPILOG,
    )
    result.add_repository(PycOptions.upstream, "compilation or run")
    result.add_argument(
        "--kernel", action="append", metavar="LIST", help="names from its manifest (default: all)"
    )
    result.add_host_and_out()
    return result
