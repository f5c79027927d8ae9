"""Compiles every kernel for Turing and for Hopper. Needs nvcc, but no GPU."""

import shutil
import subprocess
from functools import cache
from importlib.resources import files

import pytest

from kernelhouse.kernels.cg.cuda.arguments import LAYOUT_MACROS
from kernelhouse.kernels.cg.cuda.plan import Gpu, Pattern, plan_dense, plan_sparse
from kernelhouse.kernels.cg.method import Options

pytestmark = pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs nvcc")

SOURCES = files("kernelhouse.kernels.cg.cuda") / "csrc"
GPUS = {"sm_75": Gpu(30, 64 * 1024, hopper=False), "sm_90": Gpu(132, 227 * 1024, hopper=True)}
JACOBI, EXPLICIT = Options(preconditioner="jacobi"), Options(algorithm="explicit")

# On Hopper the two resident kernels are planned as clusters; on Turing, as a grid and a block.
SYSTEMS = {
    "resident_dense": (256, None, JACOBI),
    "triangle": (16384, None, Options()),
    "resident_sparse": (100, Pattern(4000, 90, 95, None, reordered=True), EXPLICIT),
    "diagonals": (10**6, Pattern(5 * 10**6, 5, 1000, (0, 1, 1000)), Options()),
    "csr": (10**5, Pattern(10**6, 50, 9000, None), JACOBI),
}


@cache
def without_optimizing():
    """Optimizing takes most of nvcc's time. Older releases cannot skip it."""
    known = b"--Ofast-compile" in subprocess.check_output(["nvcc", "--help"])
    return ["--Ofast-compile=max"] if known else []


def compiled(source, architecture, macros, folder):
    cubin = folder / "kernel.cubin"
    definitions = [f"-D{name}={value}" for name, value in (LAYOUT_MACROS | macros).items()]
    flags = ["--cubin", "--std=c++17", f"-arch={architecture}", "--Werror=all-warnings", *definitions]
    flags += without_optimizing()
    result = subprocess.run(["nvcc", *flags, "-o", cubin, SOURCES / source], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return cubin.read_bytes()


@pytest.mark.parametrize("architecture", GPUS)
@pytest.mark.parametrize("storage", SYSTEMS)
def test_a_solver_compiles(storage, architecture, tmp_path):
    gpu, (n, pattern, options) = GPUS[architecture], SYSTEMS[storage]
    plan = plan_sparse(n, pattern, gpu) if pattern else plan_dense(n, gpu)
    assert plan.storage == storage
    assert b".text.solve" in compiled(f"{storage}.cu", architecture, plan.macros(gpu, options), tmp_path)


@pytest.mark.parametrize("architecture", GPUS)
def test_the_setup_kernels_compile(architecture, tmp_path):
    cubin = compiled("setup.cu", architecture, {}, tmp_path)
    assert all(
        name in cubin for name in (b"survey", b"store_diagonals", b"list_long_rows", b"invert_diagonal")
    )
