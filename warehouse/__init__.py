"""The Python API: `Warehouse` answers questions with polars frames."""

from .api import Warehouse
from .errors import InputError, KernelhouseError

__all__ = ["InputError", "KernelhouseError", "Warehouse"]
