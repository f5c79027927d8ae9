"""The matrix product that a PyC kernel computes. Published rows and reruns describe it alike."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ...warehouse.model.manifest import Manifest
from ...warehouse.model.runs import Problem
from ..base import placeholders
from ..base.rows import tidy

ROUNDING_MS = 0.0005
"""PyC prints `best_ms` with three decimals."""


def _parse_shape(value: Any) -> Any:
    """Read M, N and K from `4096x4096x4096`, `4096^3`, `4096 × 4096 × 4096` or a list of three."""
    if not isinstance(value := tidy(value), str):
        return value
    if cube := re.fullmatch(r"(\d+)\s*(?:\^\s*3|\*\*\s*3|³)", value):
        return [cube[1]] * 3
    sizes = re.split(r"\s*[xX×*,]\s*", value.strip("()[] "))
    if len(sizes) != 3 or not all(size.isdecimal() for size in sizes):
        raise ValueError("should be MxNxK, such as 4096x4096x4096")
    return sizes


Size = Annotated[int, Field(gt=0, lt=2**40)]
Shape = Annotated[tuple[Size, Size, Size] | None, BeforeValidator(_parse_shape)]


@dataclass(frozen=True)
class Gemm:
    """An M×K matrix times a K×N one. A row may leave its shape or its precision out."""

    shape: tuple[int, int, int] | None
    precision: str | None

    @property
    def facets(self) -> dict[str, str | None]:
        return {"shape": self.shape and "x".join(map(str, self.shape)), "precision": self.precision}

    @property
    def axes(self) -> dict[str, int]:
        return dict(zip("mnk", self.shape, strict=True)) if self.shape else {}

    def problem(self, source: str) -> Problem:
        axes = self.axes
        return Problem(
            source=source,
            benchmark=f"gemm {self.facets['shape'] or 'of unknown shape'}",
            variant=self.precision or "",
            keywords=["matmul"],
            shapes={"a": [axes["m"], axes["k"]], "b": [axes["k"], axes["n"]]} if axes else None,
            dtypes=[self.precision] if self.precision else [],
            axes=axes or None,
        )

    def manifests(self, lane: str | None = None) -> tuple[Manifest, Manifest]:
        """Its operation and its workload."""
        return placeholders.problem(" ".join(filter(None, ("gemm", self.precision, lane))), self.axes, "gemm")
