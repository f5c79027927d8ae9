"""Executes a problem file, and builds its model and inputs. For the worker process only."""

import inspect
import random
import sys
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import torch

from .method import PRECISIONS, SEED, Method
from .problems import Problem

_MODULE = "kernelbench_problem"


@dataclass
class Instance:
    """A problem's eager model and its inputs, on the device and in the precision."""

    module: ModuleType
    method: Method
    made_on: str
    draws_inputs: bool = True

    def __post_init__(self) -> None:
        if self.draws_inputs:
            self.draw_inputs(SEED)
        _seed(SEED)
        with torch.device(self.made_on):
            model = self.module.Model(*map(self._cast, self.module.get_init_inputs()))
        # Like upstream, this leaves the model in training mode.
        self.model = model.to(device=self.method.device, dtype=self._dtype)

    def draw_inputs(self, seed: int) -> None:
        self.inputs: list[Any] = []  # the old ones go first, since both may not fit
        _seed(seed)
        with torch.device(self.made_on):
            self.inputs = [self._cast(value) for value in self.module.get_inputs()]

    def describe_inputs(self) -> list[dict[str, Any]]:
        """Each input tensor, named after its parameter of `forward`."""
        parameters = inspect.signature(self.model.forward).parameters.values()
        names = dict(enumerate(p.name for p in parameters if p.kind is not p.VAR_POSITIONAL))
        return [
            {
                "name": names.get(index, f"input{index}"),
                "shape": list(value.shape),
                "dtype": str(value.dtype).removeprefix("torch."),
            }
            for index, value in enumerate(self.inputs)
            if isinstance(value, torch.Tensor)
        ]

    @property
    def _dtype(self) -> Any:
        return getattr(torch, PRECISIONS[self.method.precision].dtype)

    def _cast(self, value: Any) -> Any:
        """Upstream casts integers too, which breaks a problem that takes class labels."""
        if not isinstance(value, torch.Tensor):
            return value
        return value.to(device=self.method.device, dtype=self._dtype if value.is_floating_point() else None)


def execute(problem: Problem, method: Method) -> ModuleType:
    """Run the problem's file."""
    # PyTorch's defaults, whatever an earlier problem set.
    torch.set_default_dtype(torch.float32)
    torch.backends.cudnn.enabled, torch.backends.cudnn.benchmark = True, False
    torch.backends.cudnn.allow_tf32 = True
    allow_tf32(method.allows_tf32)
    _seed(SEED)
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    exec(compile(problem.text, problem.file_name, "exec", dont_inherit=True), module.__dict__)
    vars(module).setdefault("get_init_inputs", list)
    return module


def build(problem: Problem, method: Method) -> Instance:
    """Run the problem's file, and make its tensors where the method says, or failing that on the CPU."""
    module = execute(problem, method)
    if method.inputs_made_on != "cpu":
        try:
            return Instance(module, method, method.inputs_made_on)
        except (TypeError, RuntimeError):
            pass  # it may need NumPy, a CPU generator, or more memory than the cast tensors take
    return Instance(module, method, "cpu")


def allow_tf32(allowed: bool) -> None:
    """Switch TF32 for matrix products. PyTorch's default has it on for cuDNN already."""
    torch.set_float32_matmul_precision("high" if allowed else "highest")


def _seed(seed: int) -> None:
    torch.manual_seed(seed)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)
