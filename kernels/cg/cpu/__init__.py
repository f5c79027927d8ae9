"""Our CPU solver: compiled CG for any symmetric positive definite matrix, dense or CSR."""

from .solver import native

__all__ = ["native"]
