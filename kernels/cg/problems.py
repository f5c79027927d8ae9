"""Builds a case's linear system, bit for bit as the published baseline did."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from .cases import CONDITION_SCALE, Case
from .matrix_market import read_matrix
from .method import Matrix, Vector

SEED = 20261017


@dataclass(frozen=True)
class Problem:
    """A system with a known answer: b = A·solution."""

    case: Case
    matrix: Matrix
    b: Vector
    solution: Vector

    def sha256(self) -> str:
        """The hash of the case, A, b, x₀ and the solution, as `cgbench` computes it."""
        digest = hashlib.sha256(json.dumps(self.case.record(), sort_keys=True).encode())
        operands: list[Matrix] = [self.matrix, self.b, np.zeros_like(self.b), self.solution]
        for operand in operands:
            digest.update(b"<f8" + json.dumps(operand.shape).encode())
            if sparse.issparse(operand):
                digest.update(b"csr")
                parts = (("<i4", operand.indptr), ("<i4", operand.indices), ("<f8", operand.data))
                for dtype, values in parts:
                    digest.update(dtype.encode())
                    digest.update(np.ascontiguousarray(values, dtype).data)
            else:
                digest.update(np.ascontiguousarray(operand, "<f8").data)
        return digest.hexdigest()

    def stored_bytes(self) -> int:
        """The size of A, b and x₀ as every candidate receives them."""
        a = self.matrix
        arrays = (a.indptr, a.indices, a.data) if sparse.issparse(a) else (a,)
        return int(sum(array.nbytes for array in arrays)) + 2 * self.b.nbytes


def build(case: Case, seed: int = SEED) -> Problem:
    """The system of one case. Every case draws from a generator of its own."""
    random = np.random.default_rng(seed)
    if case.path:
        matrix = read_matrix(Path(case.path))
    elif case.layout == "csr":
        matrix = _poisson(case)
    else:
        matrix = _diagonally_dominant(case.size, random)
    solution = random.standard_normal(case.size)
    return Problem(case, matrix, matrix @ solution, solution)


def _diagonally_dominant(n: int, random: np.random.Generator) -> Matrix:
    matrix = random.standard_normal((n, n))
    matrix = np.add(matrix, matrix.T, order="C")
    matrix /= 2 * n
    np.fill_diagonal(matrix, 0.0)
    np.fill_diagonal(matrix, np.abs(matrix).sum(axis=1) + np.geomspace(1, CONDITION_SCALE, n))
    return matrix


def _poisson(case: Case) -> Matrix:
    line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(case.grid, case.grid))
    matrix = line
    for _ in range(case.dimensions - 1):
        matrix = sparse.kronsum(matrix, line, format="csr")
    matrix.eliminate_zeros()
    matrix.sort_indices()
    columns, row_starts = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    weights = np.geomspace(1, case.diagonal_scale, case.size)
    values = matrix.data * (np.repeat(weights, np.diff(row_starts)) * weights[columns])
    return sparse.csr_array((values, columns, row_starts), shape=matrix.shape)
