"""Renumbers a sparse system so that its entries lie near the diagonal."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import reverse_cuthill_mckee

from .method import Matrix

Order: TypeAlias = NDArray[np.intp]  # order[i] is the given row that becomes row i

# Long rows reach far in any order, and SciPy's search takes time quadratic in their length.
_MAX_TYPICAL_ROW = 1000


def banded_order(matrix: Matrix, spread: Callable[[NDArray[np.intp]], Any]) -> Order | None:
    """The reverse Cuthill-McKee order, if it halves the `spread` of the entries' distances from the diagonal.

    A numbering that is nearly as good is kept: it often puts the unknowns of one mesh point side by side.
    """
    lengths = np.diff(matrix.indptr).astype(np.int64)
    if not matrix.nnz or lengths @ lengths > _MAX_TYPICAL_ROW * matrix.nnz:
        return None
    order: Order = reverse_cuthill_mckee(matrix, symmetric_mode=True).astype(np.intp)
    given = np.arange(len(order))
    return order if 2 * spread(distances(matrix, order)) < spread(distances(matrix, given)) else None


def distances(matrix: Matrix, order: Order) -> NDArray[np.intp]:
    """How far each entry is from the diagonal, once the matrix is in this order."""
    position = inverse(order)
    offsets: NDArray[np.intp] = position[matrix.indices] - np.repeat(position, np.diff(matrix.indptr))
    return np.abs(offsets)


def inverse(order: Order) -> Order:
    """The new number of each given row."""
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    return position


def reordered(matrix: Matrix, order: Order) -> Matrix:
    """A copy of a CSR matrix with its rows and columns in this order."""
    copy = matrix[order][:, order]
    copy.sort_indices()
    return copy
