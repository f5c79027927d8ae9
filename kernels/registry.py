"""The list of workloads. Each one's commands, Dagster job and fleet job are made from its options class."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from .harness.options import WorkloadOptions


@dataclass(frozen=True)
class Workload:
    """A folder of `kernels`, the class in its `options.py`, its command, and its line in `--help`."""

    name: str
    class_name: str
    command: str
    summary: str

    @property
    def options(self) -> "type[WorkloadOptions]":
        """Imported on first use, so a workload needs only its own libraries."""
        module = import_module(f".{self.name}.options", __package__)
        return cast("type[WorkloadOptions]", getattr(module, self.class_name))

    @property
    def checks_published_runs(self) -> bool:
        return self.command.startswith("rerun ")


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("cg", "CgOptions", "bench", "Time CG solvers against each other"),
        Workload("kernelbench", "KernelBenchOptions", "rerun kernelbench", "Time KernelBench's references"),
        Workload("pyc", "PycOptions", "rerun pyc", "Compile and time PyC's CUDA kernels"),
        Workload("evaluate", "EvaluateOptions", "evaluate", "Check and time candidate kernels"),
    )
}
