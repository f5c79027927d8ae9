"""Makes a PyC program's check see NaN.

A program keeps the largest `fabs(result - reference)`. NaN is larger than nothing, so it passes. We link
the host code to a `fabs` that takes NaN for infinity, and counts its calls. The GPU's code is unchanged.
"""

import math
import re
from collections.abc import Mapping
from pathlib import Path

_SOURCE = r"""
#include <stdio.h>

static unsigned long long calls;

extern "C" double __wrap_fabs(double value) {
    ++calls;
    return value != value ? __builtin_inf() : __builtin_fabs(value);
}

__attribute__((destructor)) static void report() { printf("\nkernelhouse_compared=%llu\n", calls); }
"""


def nvcc_arguments(build: Path) -> list[str]:
    """Write the source file in `build`, and return what links it in."""
    (source := build / "kernelhouse-nan-check.cpp").write_text(_SOURCE)
    return ["-Xcompiler=-fno-builtin-fabs", "-Xlinker=--wrap=fabs", str(source)]


def covered_the_output(printed: Mapping[str, str]) -> bool:
    """True if our `fabs` saw as many values as the M×N output has."""
    shape = re.fullmatch(r"([0-9]+)x([0-9]+)x[0-9]+", printed.get("shape", ""))
    calls = printed.get("kernelhouse_compared", "")
    return bool(shape and calls.isdecimal() and int(calls) >= math.prod(map(int, shape.groups())) > 0)
