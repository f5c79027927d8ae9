"""A mart's SQL reads only the keys that its sources' typed `details` have, so none silently becomes NULL."""

import pkgutil
import re
import typing
from importlib import import_module

import pytest

from kernelhouse.warehouse.marts import MARTS
from kernelhouse.warehouse.model import details

TYPED_KEYS = {
    module.name: {
        key
        for kind in vars(import_module(f"{details.__name__}.{module.name}")).values()
        if typing.is_typeddict(kind)
        for key in typing.get_type_hints(kind)
    }
    for module in pkgutil.iter_modules(details.__path__)
}


# The library has tables, and no runs.
@pytest.mark.parametrize(
    "mart", sorted({path.parent.name for path in MARTS.glob("*/schema.toml")} - {"library"})
)
def test_every_key_that_a_mart_reads_is_typed(mart):
    sql = " ".join(path.read_text() for path in (MARTS / mart).rglob("*.sql"))
    read = {key for path in re.findall(r"details\)? ->>? '([^']+)'", sql) for key in re.findall(r"\w+", path)}
    read |= {
        key
        for shape in re.findall(r"\([\w.]*details, '(\{.*?\})'", sql, re.DOTALL)
        for key in re.findall(r'"(\w+)":', shape)
    }
    # KernelBench's evaluations and the reruns are scored against each other.
    shared = ("kernelbench", "reruns")
    typed = set().union(*(TYPED_KEYS.get(name, ()) for name in (shared if mart in shared else (mart,))))
    assert read and read - typed == set()
