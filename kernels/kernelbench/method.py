"""How a problem is timed: upstream's `measure_ref_program_time`, and the choices that a user has."""

import os
from dataclasses import asdict, dataclass, field
from typing import Any

from ..harness.timers import StoppingRule

SEED = 42
WARMUPS = 5
DISCARDED_TRIALS = 1
FLUSH_BYTES = 256 * 2**20
# A call that takes this share of a trial to return keeps the GPU waiting, so the CPU sets its time.
HOST_BOUND_SHARE = 0.8


@dataclass(frozen=True)
class Mode:
    """Eager, or the arguments of `torch.compile`."""

    backend: str | None = None
    setting: str | None = None

    @property
    def label(self) -> str:
        """The name that the warehouse gives to published timings of this mode."""
        parts = ("torch-compile", self.backend, self.setting) if self.backend else ("torch-eager",)
        return "-".join(filter(None, parts)).removesuffix("-default")

    @property
    def baseline_name(self) -> str:
        """Upstream's name for a file of this mode's timings."""
        parts = ("compile", self.backend, self.setting) if self.backend else ()
        return "_".join(filter(None, ("baseline_time_torch", *parts))) + ".json"


MODES = {
    "eager": Mode(),
    "compile": Mode("inductor", "default"),
    "reduce-overhead": Mode("inductor", "reduce-overhead"),
    "max-autotune": Mode("inductor", "max-autotune"),
    "max-autotune-no-cudagraphs": Mode("inductor", "max-autotune-no-cudagraphs"),
    "cudagraphs": Mode("cudagraphs"),
}


@dataclass(frozen=True)
class Precision:
    """A dtype, and the `atol` and `rtol` of upstream's check in it."""

    dtype: str
    tolerance: float


PRECISIONS = {
    "fp32": Precision("float32", 1e-4),
    "tf32": Precision("float32", 1e-4),
    "bf16": Precision("bfloat16", 1e-2),
    "fp16": Precision("float16", 1e-2),
}


# The first is PyTorch's, and NVIDIA's containers set it. The second overrules it, in cuBLAS and cuDNN.
TORCH_TF32, NVIDIA_TF32 = "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "NVIDIA_TF32_OVERRIDE"


def tf32_variables() -> dict[str, str]:
    """The variable that turns TF32 on or off for the user's other programs here, if one does."""
    if (value := os.environ.get(NVIDIA_TF32)) in ("0", "1"):
        return {NVIDIA_TF32: value}
    return {TORCH_TF32: "1"} if os.environ.get(TORCH_TF32) == "1" else {}


@dataclass(frozen=True)
class Method:
    """What is the same for every problem of a campaign."""

    device: str
    mode: Mode
    precision: str
    stopping: StoppingRule
    inputs_made_on: str
    audit: bool
    tf32_variables: dict[str, str] = field(default_factory=dict)

    @property
    def allows_tf32(self) -> bool:
        """For matrix products."""
        return self.precision == "tf32" or "1" in self.tf32_variables.values()

    def record(self) -> dict[str, Any]:
        """The `method` object of a result file."""
        on_gpu = self.device == "cuda"
        return {
            "timer": "cuda_events" if on_gpu else "wall_clock",
            "statistic": "mean",
            "seed": SEED,
            "warmups": WARMUPS,
            "discarded_trials": DISCARDED_TRIALS,
            "flush_bytes": FLUSH_BYTES if on_gpu else 0,
            "trials": asdict(self.stopping),
            "inputs_made_on": self.inputs_made_on,
            "audit": self.audit,
            "tf32_variables": self.tf32_variables,
        }
