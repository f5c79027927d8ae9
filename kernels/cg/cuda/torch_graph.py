"""The PyTorch peer with its steps captured as CUDA graphs: one replay and one wait for each update."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .. import policy, torch_loop
from ..method import IneligibleError, Solver, Task, Vector

Step = Callable[[], list[float]]


def prepare(task: Task) -> Solver:
    if task.scope != "prepared":
        raise IneligibleError("a CUDA graph is bound to its tensors, so it runs only in prepared scope")
    if task.options.algorithm != "standard":
        raise IneligibleError("only the standard algorithm is captured as a CUDA graph")
    try:
        import torch
    except ImportError as error:
        raise IneligibleError("PyTorch is not installed; `pip install torch` adds it") from error
    if not torch.cuda.is_available():
        raise IneligibleError(f"PyTorch {torch.__version__} sees no CUDA device")
    solver = policy.solver(lambda: _Graphs(torch, task), task.options, task.scope)
    return replace(solver, fence=torch.cuda.synchronize, setup={"graph_replays_per_update": 1})


class _Graphs:
    """`policy.Steps` whose α and β stay on the GPU.

    `move` and `turn` only note that they are due. They run at the head of the next graph, so x is
    never moved by a step that the policy went on to reject.
    """

    def __init__(self, torch: Any, task: Task) -> None:
        self.torch = torch
        self.matrix, self.b = torch_loop.upload(task.matrix, "cuda"), torch.tensor(task.b, device="cuda")
        self.x, self.r, self.p, self.q = (torch.zeros_like(self.b) for _ in range(4))
        self.jacobi = task.options.preconditioner == "jacobi"
        self.z = torch.zeros_like(self.r) if self.jacobi else self.r
        if self.jacobi:
            self.scale = torch.tensor(task.matrix.diagonal(), device="cuda").reciprocal()
        self.alpha, self.beta, self.rho = self.b.new_ones(3)
        self.scalars = self.b.new_zeros(3)
        self.pq, self.rr, rz = self.scalars
        self.rz = rz if self.jacobi else self.rr
        self.on_host = torch.empty(3, dtype=torch.float64, pin_memory=True)
        self.move_is_due = False

        self.first_residual = self._capture(self._residual)
        self.next_residual = self._capture(self._move, self._residual)
        self.first_update = self._capture(self._restart, self._descend)
        self.next_update = self._capture(self._move, self._turn, self._descend)
        self.last_rz = 0.0

    def reset(self) -> float:
        self.x.zero_()
        self.move_is_due = False
        return float(self.b.dot(self.b))

    def residual(self) -> float:
        _, rr, self.last_rz = self.next_residual() if self.move_is_due else self.first_residual()
        self.move_is_due = False
        return rr

    def restart(self, rr: float) -> float:
        return self.last_rz if self.jacobi else rr

    def descend(self, rho: float) -> tuple[float, float, float]:
        pq, rr, rz = self.next_update() if self.move_is_due else self.first_update()
        self.move_is_due = False
        return pq, rr, rz if self.jacobi else rr

    def move(self, alpha: float) -> None:
        self.move_is_due = True

    def turn(self, beta: float) -> None:
        """An update that follows a move always turns first."""

    def slope(self) -> tuple[float, float]:
        raise IneligibleError("only the standard algorithm is captured as a CUDA graph")

    residual_along_q = slope

    def solution(self) -> Vector:
        x: Vector = self.x.cpu().numpy()
        return x

    def _residual(self) -> None:
        self.torch.addmv(self.b, self.matrix, self.x, alpha=-1, out=self.r)
        self._measure_residual()

    def _restart(self) -> None:
        self.p.copy_(self.z)

    def _descend(self) -> None:
        self.rho.copy_(self.rz)
        self.q.addmv_(self.matrix, self.p, beta=0)
        self.torch.dot(self.p, self.q, out=self.pq)
        self.torch.div(self.rho, self.pq, out=self.alpha)
        self.r.addcmul_(self.q, self.alpha, value=-1)
        self._measure_residual()

    def _move(self) -> None:
        self.x.addcmul_(self.p, self.alpha)

    def _turn(self) -> None:
        self.torch.div(self.rz, self.rho, out=self.beta)
        self.torch.addcmul(self.z, self.p, self.beta, out=self.p)

    def _measure_residual(self) -> None:
        self.torch.dot(self.r, self.r, out=self.rr)
        if self.jacobi:
            self.torch.dot(self.r, self.torch.mul(self.scale, self.r, out=self.z), out=self.rz)

    def _capture(self, *parts: Callable[[], None]) -> Step:
        """A call that replays `parts`, waits, and returns p·q, r·r and r·z."""
        cuda = self.torch.cuda

        def run() -> None:
            for part in parts:
                part()
            self.on_host.copy_(self.scalars, non_blocking=True)

        run()  # the libraries make their handles on first use, which cannot be captured
        graph = cuda.CUDAGraph()
        with cuda.graph(graph):
            run()
        wait, read = cuda.current_stream().synchronize, self.on_host.numpy().tolist

        def replay() -> list[float]:
            graph.replay()
            wait()
            scalars: list[float] = read()
            return scalars

        return replay
