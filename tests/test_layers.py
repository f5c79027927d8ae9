"""Imports run one way between the layers, and in no circle. Imports inside functions and strings count."""

import ast
import graphlib
import re
from functools import cache
from importlib.util import resolve_name

import pytest
from driver import ROOT

LAYERS = ("kernels", "pipeline", "sources", "warehouse")
FILES = {
    ".".join(["kernelhouse", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__"): path
    for layer in LAYERS
    for path in (ROOT / layer).rglob("*.py")
}
# The modules of a folder, and what they may not import. `ALLOWED` has the exceptions.
FORBIDDEN = {
    "kernels": ["pipeline", "sources", "warehouse", "pydantic", "duckdb", "dagster"],
    "kernels.harness": ["kernels.cg", "kernels.kernelbench", "kernels.pyc"],
    "warehouse": ["pipeline", "sources", "kernels", "dagster"],
    "warehouse.model": ["warehouse", "duckdb"],
    "sources": ["pipeline", "kernels", "warehouse", "duckdb", "dagster"],
    "sources.base": ["sources"],
}
ALLOWED = {
    "warehouse.model": ["warehouse.model", "warehouse.errors", "warehouse.markup"],
    "sources": ["warehouse.model", "warehouse.errors", "warehouse.markup"],
    "sources.base": ["sources.base"],
}


@cache
def imports(module):
    """Every module that `module` names in an import statement, or in a string that could start it."""
    package = module if FILES[module].name == "__init__.py" else module.rpartition(".")[0]
    found, nodes = set(), list(ast.walk(ast.parse(FILES[module].read_text())))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            found |= {name if (name := f"{origin}.{alias.name}") in FILES else origin for alias in node.names}
        elif isinstance(node, ast.Constant) and id(node) not in docstrings and "`" not in str(node.value):
            found |= set(re.findall(r"kernelhouse(?:\.\w+)+", str(node.value))) - {module}
    return found


def within(module, folders):
    return any(f"{module.removeprefix('kernelhouse.')}.".startswith(f"{folder}.") for folder in folders)


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_run_one_way(folder):
    edges = [(module, other) for module in FILES if within(module, [folder]) for other in imports(module)]
    assert edges
    assert not [
        (module, other)
        for module, other in edges
        if within(other, FORBIDDEN[folder]) and not within(other, ALLOWED.get(folder, []))
    ]


def test_no_module_imports_itself_through_others():
    graph = {module: imports(module) & FILES.keys() for module in FILES}
    assert "kernelhouse.sources.registry" in graph["kernelhouse.pipeline.api"]
    graphlib.TopologicalSorter(graph).prepare()
