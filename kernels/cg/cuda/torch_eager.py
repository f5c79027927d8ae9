"""The eager PyTorch peer, on the GPU."""

from .. import torch_loop
from ..method import Solver, Task


def prepare(task: Task) -> Solver:
    return torch_loop.eager(task, "cuda")
