"""The same-policy peer as a C programmer would write it: a host loop over cuBLAS and cuSPARSE calls."""

import ctypes
from dataclasses import replace

import cupy
from cupy.cuda import cublas, cusparse
from cupyx.cusparse import DnVecDescriptor, SpMatDescriptor

from .. import policy
from ..method import Solver, Task, Vector
from .device import Array, cupy_matrix, fence


def prepare(task: Task) -> Solver:
    matrix, b = cupy_matrix(task), cupy.asarray(task.b)
    jacobi = task.options.preconditioner == "jacobi"
    session = cupy.empty((4, len(b))) if task.scope == "session" else None

    def allocate() -> _Calls:
        return _Calls(matrix, b, jacobi, cupy.empty((4, len(b))) if session is None else session)

    product = "cublasDgemv" if isinstance(matrix, cupy.ndarray) else "cusparseSpMV"
    return replace(policy.solver(allocate, task.options, task.scope), fence=fence, setup={"product": product})


class _Calls:
    """`policy.Steps` through CuPy's bare bindings, with scalars on the host and descriptors made once."""

    def __init__(self, matrix: Array, b: Array, jacobi: bool, workspace: Array) -> None:
        self.matrix, self.b, self.n = matrix, b, len(b)
        self.x = cupy.empty_like(b)
        self.r, self.p, self.q, z = workspace
        self.z = z if jacobi else self.r
        self.scale = 1 / matrix.diagonal() if jacobi else None
        self.blas = cupy.cuda.device.get_cublas_handle()
        cublas.setPointerMode(self.blas, cublas.CUBLAS_POINTER_MODE_HOST)
        self.scalars = (ctypes.c_double * 2)()
        self.first, self.second = ctypes.addressof(self.scalars), ctypes.addressof(self.scalars) + 8
        self.dense = isinstance(matrix, cupy.ndarray)
        if not self.dense:
            self.sparse = cupy.cuda.device.get_cusparse_handle()
            self.descriptors = {id(v): DnVecDescriptor.create(v) for v in (self.x, self.r, self.p, self.q)}
            self.descriptors[id(matrix)] = SpMatDescriptor.create(matrix)
            self.buffer = cupy.empty(cusparse.spMV_bufferSize(*self._spmv(self.p, self.q)), cupy.uint8)

    def reset(self) -> float:
        self.x.fill(0)
        return self._dot(self.b, self.b)

    def residual(self) -> float:
        self._copy(self.b, self.r)
        self._multiply(-1, self.x, 1, self.r)
        return self._dot(self.r, self.r)

    def restart(self, rr: float) -> float:
        rho = self._precondition(rr)
        self._copy(self.z, self.p)
        return rho

    def descend(self, rho: float) -> tuple[float, float, float]:
        pq = self._curvature()
        if pq > 0:
            self._add(-rho / pq, self.q, self.r)
        rr = self._dot(self.r, self.r)
        return pq, rr, self._precondition(rr)

    def move(self, alpha: float) -> None:
        self._add(alpha, self.p, self.x)

    def turn(self, beta: float) -> None:
        # geam on n × 1 matrices is z + βp in one launch, where scal and axpy are two.
        self.scalars[:] = [1, beta]
        n, z, p, plain = self.n, self.z.data.ptr, self.p.data.ptr, cublas.CUBLAS_OP_N
        cublas.dgeam(self.blas, plain, plain, n, 1, self.first, z, n, self.second, p, n, p, n)

    def slope(self) -> tuple[float, float]:
        return self._curvature(), self._dot(self.r, self.p)

    def residual_along_q(self) -> tuple[float, float]:
        return self.residual(), self._dot(self.r, self.q)

    def solution(self) -> Vector:
        x: Vector = self.x.get()
        return x

    def _curvature(self) -> float:
        self._multiply(1, self.p, 0, self.q)
        return self._dot(self.p, self.q)

    def _precondition(self, rr: float) -> float:
        if self.scale is None:
            return rr
        n, r, scale, z = self.n, self.r.data.ptr, self.scale.data.ptr, self.z.data.ptr
        cublas.ddgmm(self.blas, cublas.CUBLAS_SIDE_LEFT, n, 1, r, n, scale, 1, z, n)
        return self._dot(self.r, self.z)

    def _multiply(self, alpha: float, v: Array, beta: float, out: Array) -> None:
        """out = α A v + β out."""
        self.scalars[:] = [alpha, beta]
        if self.dense:
            n, a, rows = self.n, self.matrix.data.ptr, cublas.CUBLAS_OP_T
            cublas.dgemv(self.blas, rows, n, n, self.first, a, n, v.data.ptr, 1, self.second, out.data.ptr, 1)
        else:
            cusparse.spMV(*self._spmv(v, out), self.buffer.data.ptr)

    def _spmv(self, v: Array, out: Array) -> tuple[int, ...]:
        a, x, y = (self.descriptors[id(operand)].desc for operand in (self.matrix, v, out))
        plain, algorithm = cusparse.CUSPARSE_OPERATION_NON_TRANSPOSE, cusparse.CUSPARSE_MV_ALG_DEFAULT
        return self.sparse, plain, self.first, a, x, self.second, y, cupy.cuda.runtime.CUDA_R_64F, algorithm

    def _dot(self, u: Array, v: Array) -> float:
        cublas.ddot(self.blas, self.n, u.data.ptr, 1, v.data.ptr, 1, self.first)
        return float(self.scalars[0])

    def _add(self, alpha: float, v: Array, out: Array) -> None:
        self.scalars[0] = alpha
        cublas.daxpy(self.blas, self.n, self.first, v.data.ptr, 1, out.data.ptr, 1)

    def _copy(self, v: Array, out: Array) -> None:
        out.data.copy_from_device_async(v.data, v.nbytes)
