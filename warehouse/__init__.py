"""The Python API: `Warehouse` answers questions with polars frames."""

from typing import TYPE_CHECKING

from .errors import InputError, KernelhouseError

if TYPE_CHECKING:
    from .api import Warehouse

__all__ = ["InputError", "KernelhouseError", "Warehouse"]


def __getattr__(name: str) -> "type[Warehouse]":
    """`Warehouse` imports every query, and a command needs only its own."""
    if name != "Warehouse":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .api import Warehouse

    return Warehouse


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
