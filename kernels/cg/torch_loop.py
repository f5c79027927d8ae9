"""The same-policy peer in eager PyTorch, on the CPU or a GPU."""

import warnings
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from . import policy
from .method import IneligibleError, Matrix, Solver, Task, Vector

Tensor: TypeAlias = Any


def eager(task: Task, device: str) -> Solver:
    """Preallocated tensors, one operation per vector step, and one wait for the device per update."""
    try:
        import torch
    except ImportError as error:
        raise IneligibleError("PyTorch is not installed; `pip install torch` adds it") from error
    on_gpu = device != "cpu"
    if on_gpu and not torch.cuda.is_available():
        raise IneligibleError(f"PyTorch {torch.__version__} sees no CUDA device")
    torch.set_num_threads(task.threads)

    matrix, b = upload(task.matrix, device), torch.from_numpy(task.b).to(device)
    # CSR tensors have no `diagonal`, so it is uploaded with the matrix; inverting it is per-call work.
    jacobi = task.options.preconditioner == "jacobi"
    diagonal = torch.tensor(task.matrix.diagonal(), device=device) if jacobi else None
    session = _workspace(b, jacobi) if task.scope == "session" else None

    def allocate() -> _Tensors:
        return _Tensors(torch, matrix, b, diagonal, session or _workspace(b, jacobi))

    solver = replace(
        policy.solver(allocate, task.options, task.scope),
        setup={"product": "torch.addmv" if matrix.is_sparse_csr else "torch.mv", "device": device},
    )
    return replace(solver, fence=torch.cuda.synchronize) if on_gpu else solver


def upload(matrix: Matrix, device: str) -> Tensor:
    """The matrix as a dense or CSR tensor on `device`."""
    import torch

    if not sparse.issparse(matrix):
        return torch.from_numpy(matrix).to(device)
    parts = (torch.from_numpy(part) for part in (matrix.indptr, matrix.indices, matrix.data))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR support is in beta"
        return torch.sparse_csr_tensor(*parts, size=matrix.shape).to(device)


def _workspace(b: Tensor, jacobi: bool) -> list[Tensor]:
    """Three scalars, then r, p, q and z, which without Jacobi is r itself."""
    r, p, q = (b.new_empty(b.shape) for _ in range(3))
    return [b.new_empty(3), r, p, q, b.new_empty(b.shape) if jacobi else r]


class _Tensors:
    """`policy.Steps` on tensors. Dot products land side by side, so one copy brings them to the host."""

    def __init__(
        self, torch: Any, matrix: Tensor, b: Tensor, diagonal: Tensor | None, workspace: list[Tensor]
    ) -> None:
        self.torch, self.matrix, self.b = torch, matrix, b
        self.on_gpu, self.is_csr = b.is_cuda, matrix.is_sparse_csr
        self.inverse_diagonal = None if diagonal is None else diagonal.reciprocal()
        self.x = b.new_empty(b.shape)
        self.scalars, self.r, self.p, self.q, self.z = workspace
        self.first, self.second, self.third = self.scalars.unbind()

    def reset(self) -> float:
        self.x.zero_()
        return float(self.b.dot(self.b))

    def residual(self) -> float:
        self.torch.addmv(self.b, self.matrix, self.x, alpha=-1, out=self.r)
        return float(self.r.dot(self.r))

    def restart(self, rr: float) -> float:
        if self.inverse_diagonal is None:
            self.p.copy_(self.r)
            return rr
        return float(self.r.dot(self.torch.mul(self.inverse_diagonal, self.r, out=self.p)))

    def descend(self, rho: float) -> tuple[float, float, float]:
        torch, r = self.torch, self.r
        self._curvature()
        if self.on_gpu:
            r.addcdiv_(self.q, self.first, value=-rho)  # divides on the device, so p·q is not awaited
        elif (pq := self.first.item()) > 0:
            r.add_(self.q, alpha=-rho / pq)
        torch.dot(r, r, out=self.second)
        if self.inverse_diagonal is None:
            pq, rr, _ = self.scalars.tolist()
            return pq, rr, rr
        torch.dot(r, torch.mul(self.inverse_diagonal, r, out=self.z), out=self.third)
        pq, rr, rz = self.scalars.tolist()
        return pq, rr, rz

    def move(self, alpha: float) -> None:
        self.x.add_(self.p, alpha=alpha)

    def turn(self, beta: float) -> None:
        self.torch.add(self.z, self.p, alpha=beta, out=self.p)

    def slope(self) -> tuple[float, float]:
        self._curvature()
        self.torch.dot(self.r, self.p, out=self.second)
        pq, rp, _ = self.scalars.tolist()
        return pq, rp

    def residual_along_q(self) -> tuple[float, float]:
        self.torch.addmv(self.b, self.matrix, self.x, alpha=-1, out=self.r)
        self.torch.dot(self.r, self.r, out=self.first)
        self.torch.dot(self.r, self.q, out=self.second)
        rr, rq, _ = self.scalars.tolist()
        return rr, rq

    def solution(self) -> Vector:
        return np.array(self.x.cpu().numpy())

    def _curvature(self) -> None:
        """q = Ap, with p·q left in the first scalar."""
        if self.is_csr:
            self.q.addmv_(self.matrix, self.p, beta=0)
        else:
            self.torch.mv(self.matrix, self.p, out=self.q)
        self.torch.dot(self.p, self.q, out=self.first)
