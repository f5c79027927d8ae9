"""Builds what a candidate passed to `load_inline`, with only the headers of PyTorch that it needs.

Nearly all of a compilation is those headers. A file that fails with the narrow ones is compiled again with
the real ones, so they decide no verdict. PyTorch writes the commands, so the flags are its own.
"""

import ctypes
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any
from unittest import mock

import torch

from ...harness.workload import Record

# Importing it asks for the GPUs, which can start CUDA, and then no child of this process could.
with mock.patch.object(torch.cuda, "is_available", bool):
    from torch.utils import cpp_extension as cpp_extension

_INCLUDE = Path(torch.__file__).parent / "include"
_NARROW = "narrow"
_TYPES = """\
#pragma once
#define AT_PER_OPERATOR_HEADERS
#include <ATen/core/Tensor.h>
#include <ATen/DeviceGuard.h>
#include <ATen/Dispatch.h>
#include <ATen/TensorOperators.h>
#include <iostream>
"""
_EXTENSION = """\
#pragma once
#include <torch/types.h>
#ifndef __CUDACC__
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/utils/pybind.h>
#endif
"""
# `at::tensor` would stand in for it, but chooses other dtypes.
_TENSOR = """\
#include <torch/detail/TensorDataContainer.h>
namespace torch {
inline at::Tensor tensor(detail::TensorDataContainer data, const at::TensorOptions& options = {}) {
  return data.convert_to_tensor(options);
}
}
"""
# These would compile with the narrow headers too, and mean something else.
_NEEDS_REAL_HEADERS = re.compile(r"requires_grad|__has_include")
_PYTORCH_SYMBOL = re.compile(r"undefined symbol: _ZNK?(2at|3c10|5torch)")
_ERROR = re.compile(r"(?:^|/)(main\.cpp|cuda\.cu)[:(](\d+)[):\d]*: (?:fatal |catastrophic )?error:? (.*)")


class _Failed(Exception):
    """With the compiler's output."""


class Compiler:
    def build(self, arguments: dict[str, Any], variables: dict[str, str]) -> Record:
        """Leave `library.so` in the working directory, or return the first `error`."""
        os.environ.update(variables)
        cpp_extension._run_ninja_build = lambda *_, **__: _compile_and_link(Path(f"{arguments['name']}.so"))
        try:
            cpp_extension.load_inline(**arguments, build_directory=str(Path.cwd()))
        except _Failed as failure:
            return _first_error(str(failure))
        Path(f"{arguments['name']}.so").rename("library.so")
        return {}


def import_library(name: str, path: Path, is_python_module: bool) -> Any:
    """What `load_inline` would return."""
    return cpp_extension._import_module_from_library(name, str(path.parent), is_python_module)


def _compile_and_link(library: Path) -> None:
    commands = subprocess.check_output(["ninja", "-t", "commands"], text=True).splitlines()
    sources = "\n".join(path.read_text() for path in map(Path, ("main.cpp", "cuda.cu")) if path.exists())
    if not _NEEDS_REAL_HEADERS.search(sources):
        _write_narrow_headers(sources)
        _run_all(commands, narrow=True)
        try:
            ctypes.CDLL(str(library.absolute()))
        except OSError as error:
            if not _PYTORCH_SYMBOL.search(str(error)):
                raise _Failed(f"error: {str(error).rpartition('.so: ')[2]}") from None
        else:
            return
    _run_all(commands, narrow=False)


def _write_narrow_headers(sources: str) -> None:
    named = set(re.findall(r"\b(?:torch|at)\s*::\s*(\w+)", sources))
    operators = [f"#include <{path}>\n" for path in (_INCLUDE / "ATen/ops").iterdir() if path.stem in named]
    operators += [_TENSOR] * bool("tensor" in named or "using namespace torch" in sources)
    real = (_INCLUDE / "torch/csrc/api/include/torch/types.h").read_text()
    aliases = real[real.find("namespace torch {") : real.rfind("} // namespace torch")]
    headers = {
        "torch/types.h": f"{_TYPES}{''.join(operators)}{aliases}}}\n",
        "torch/extension.h": _EXTENSION,
        "ATen/ATen.h": "#include <torch/types.h>\n",
    }
    for name, text in headers.items():
        Path(_NARROW, name).parent.mkdir(parents=True, exist_ok=True)
        Path(_NARROW, name).write_text(text)


def _run_all(commands: list[str], narrow: bool) -> None:
    *compilations, link = commands
    pool = ThreadPoolExecutor()  # not waited for after a failure: the parent ends the other compiler
    for done in as_completed(pool.submit(_compile, command, narrow) for command in compilations):
        done.result()
    _run(link)


def _compile(command: str, narrow: bool) -> None:
    command += " -Wfatal-errors" * command.rstrip().endswith("main.o")
    if narrow:
        try:
            return _run(f"{command} -I{_NARROW}")
        except _Failed:
            pass
    return _run(command)


def _run(command: str) -> None:
    done = subprocess.run(command, shell=True, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise _Failed(done.stdout + done.stderr)


def _first_error(output: str) -> Record:
    lines = output.strip().splitlines() or ["the compiler failed, and printed nothing"]
    first = next((line for line in lines if re.search(r"\b(error|fatal)\b", line)), lines[-1])
    if not (match := _ERROR.search(first)):
        return {"error": first.replace(f"{Path.cwd()}/", "").replace(f"{_INCLUDE}/", "")}
    file, number, message = match[1], int(match[2]), match[3]
    code = Path(file).read_text().split("\n")[number - 1 : number]
    return {"error": message, "place": f"{file}:{number}", "code": "".join(code).strip()}
