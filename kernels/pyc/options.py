"""The options of a PyC rerun."""

from dataclasses import dataclass
from pathlib import Path

from ..harness.checkout import RerunOptions
from ..harness.options import check_choices, option
from ..harness.workload import Plan
from .manifest import FOLDERS, read_kernels
from .workload import campaign_plan

_EPILOG = """\
examples that need a GPU, nvcc and the network:
  %(prog)s --host my-h100
  %(prog)s --revision fdf1563 --kernel hopper_cublaslt_bf16,hopper_tensor_core_bf16_async

exit status: 0 done; 1 a kernel failed, or none could run here; 2 bad usage or an unreadable repository"""


@dataclass(frozen=True, kw_only=True)
class PycOptions(RerunOptions):
    """Compile PyC's CUDA kernels with nvcc, and time them here.

    This executes the repository's code.
    """

    workload = "pyc"
    epilog = _EPILOG
    views = "the view replications"
    upstream = "https://github.com/DarkStarStrix/PyC"
    setting_prefix = "KERNELHOUSE_PYC"

    kernel: tuple[str, ...] = option((), "Names from the repository's manifest. Default: all.")

    def plan(self, scratch: Path) -> Plan:
        software = self.readable_software()
        checkout = self.check_out(FOLDERS, scratch)
        kernels = read_kernels(checkout)
        check_choices("kernel", self.kernel, [kernel.name for kernel in kernels])
        chosen = [kernel for kernel in kernels if not self.kernel or kernel.name in self.kernel]
        return campaign_plan(checkout, chosen, self.timeout, scratch, software)
