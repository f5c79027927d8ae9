"""PyC: best times of Hopper GEMM kernels."""

from .suite import SOURCE

__all__ = ["SOURCE"]
