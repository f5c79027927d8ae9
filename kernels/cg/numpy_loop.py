"""The same-policy peers written with NumPy: over BLAS `dgemv`, BLAS `dsymv` or SciPy's CSR product."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dsymv

from . import policy
from .method import Solver, Task, Vector

# Given v and a buffer, returns Av: in the buffer, where the library can write to one.
Product: TypeAlias = Callable[[Vector, Vector], Vector]


def loop(task: Task) -> Solver:
    """The reference loop, on the matrix as it is given."""
    matrix = task.matrix
    if sparse.issparse(matrix):
        return _solver(task, "scipy csr", lambda v, _: matrix @ v)
    return _solver(task, "dgemv", matrix.dot)


def symmetric_loop(task: Task) -> Solver:
    """The reference loop, with BLAS reading one triangle of a dense matrix."""
    column_major = task.matrix.T  # the same symmetric matrix, in the order that BLAS takes without a copy
    return _solver(task, "dsymv", lambda v, out: dsymv(1.0, column_major, v, y=out, overwrite_y=True))


def _solver(task: Task, name: str, product: Product) -> Solver:
    solver = policy.solver(lambda: _Arrays(task, product), task.options, task.scope)
    return replace(solver, setup={"product": name})


class _Arrays:
    """`policy.Steps` on preallocated NumPy arrays."""

    def __init__(self, task: Task, product: Product) -> None:
        self.product, self.b = product, task.b
        self.x, self.r, self.p, self.q, self.scratch = (np.zeros_like(task.b) for _ in range(5))
        jacobi = task.options.preconditioner == "jacobi"
        self.inverse_diagonal = 1.0 / task.matrix.diagonal() if jacobi else None
        self.z = np.empty_like(self.r) if jacobi else self.r

    def reset(self) -> float:
        self.x.fill(0.0)
        return float(self.b.dot(self.b))

    def residual(self) -> float:
        np.subtract(self.b, self.product(self.x, self.scratch), out=self.r)
        return float(self.r.dot(self.r))

    def restart(self, rr: float) -> float:
        rho = self._precondition(rr)
        np.copyto(self.p, self.z)
        return rho

    def descend(self, rho: float) -> tuple[float, float, float]:
        q = self.product(self.p, self.q)
        pq = float(self.p.dot(q))
        if pq > 0:
            q *= rho / pq
            self.r -= q
        rr = float(self.r.dot(self.r))
        return pq, rr, self._precondition(rr)

    def move(self, alpha: float) -> None:
        self.x += np.multiply(self.p, alpha, out=self.scratch)

    def turn(self, beta: float) -> None:
        self.p *= beta
        self.p += self.z

    def slope(self) -> tuple[float, float]:
        self.q = self.product(self.p, self.q)
        return float(self.p.dot(self.q)), float(self.r.dot(self.p))

    def residual_along_q(self) -> tuple[float, float]:
        return self.residual(), float(self.r.dot(self.q))

    def solution(self) -> Vector:
        return self.x.copy()

    def _precondition(self, rr: float) -> float:
        if self.inverse_diagonal is None:
            return rr
        return float(self.r.dot(np.multiply(self.inverse_diagonal, self.r, out=self.z)))
