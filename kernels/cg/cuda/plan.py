"""Chooses a kernel and its shape from a matrix's size and pattern. Needs no GPU.

The first storage that fits is taken: those that stay on the chip come before those that stream from memory.
"""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from ..method import Options

Storage: TypeAlias = Literal["resident_dense", "triangle", "resident_sparse", "diagonals", "csr"]
Team: TypeAlias = Literal["Block", "Cluster", "Grid"]
Macros: TypeAlias = dict[str, int | str]

DOUBLE = 8
STATIC_SHARED_BYTES = 4096  # left for the teams' own buffers
MAX_BLOCKS = 256  # a grid's sum has one thread collect each block's term
# Every warp repeats the scalar work of an iteration, so one warp for each scheduler is fastest.
FEW_THREADS = 128
# What a thread's 255 registers hold beside its vectors: entries of a dense matrix, or sparse rows by
# their padded width. Padding to a few widths keeps the compiled kernels few.
REGISTER_ENTRIES = 64
ROWS_PER_THREAD = {5: 4, 7: 4, 9: 4, 16: 2, 32: 1, 48: 1, 64: 1}
MAX_HALO = 2048  # past this, a cluster's messages cost more than going through L2


@dataclass(frozen=True)
class Gpu:
    """What planning needs to know of a device. `hopper` allows clusters and float64 tensor cores."""

    processors: int
    shared_bytes: int
    hopper: bool

    @property
    def max_cluster(self) -> int:
        if not self.hopper:
            return 1
        # A cluster lies within one of at most eight groups of processors.
        return 16 if self.processors > 8 * 15 else 8


@dataclass(frozen=True)
class Pattern:
    """A CSR matrix's pattern. `offsets` lists its upper diagonals from 0, if they are few."""

    entries: int
    widest_row: int
    bandwidth: int
    offsets: tuple[int, ...] | None
    reordered: bool = False  # the bandwidth is that of another order of the rows


@dataclass(frozen=True)
class Plan:
    """One launch of csrc/<storage>.cu."""

    storage: Storage
    team: Team
    blocks: int
    threads: int
    shape: Macros
    shared_bytes: int = 0
    scratch_doubles: int = 0
    block_rows: int = 0
    halo: int = 0
    long_row: int = 0

    def macros(self, gpu: Gpu, options: Options) -> Macros:
        return {
            **self.shape,
            **({"CLUSTER_BLOCKS": self.blocks} if self.team == "Cluster" else {}),
            "TEAM": self.team,
            "THREADS": self.threads,
            "HOPPER": int(gpu.hopper),
            "JACOBI": int(options.preconditioner == "jacobi"),
            "EXPLICIT": int(options.algorithm == "explicit"),
        }


def plan_dense(n: int, gpu: Gpu) -> Plan:
    return _resident_dense(n, gpu) or _triangle(n, gpu)


def plan_sparse(n: int, pattern: Pattern, gpu: Gpu) -> Plan:
    return _resident_sparse(n, pattern, gpu) or _diagonals(n, pattern, gpu) or _csr(n, pattern, gpu)


def gains_from_reordering(n: int, pattern: Pattern, gpu: Gpu) -> bool:
    """True if a narrower band would shorten a cluster's halos, or let a cluster take the matrix."""
    plan = _resident_sparse(n, replace(pattern, bandwidth=0), gpu)
    return plan is not None and plan.team == "Cluster"


def _resident_dense(n: int, gpu: Gpu) -> Plan | None:
    size = max(32, _power_of_two(n))
    threads = min(size, FEW_THREADS) if size <= 4 * FEW_THREADS else 2 * FEW_THREADS
    columns = _ceil_div(n, threads)
    team: Team
    if size == 32:
        team, rows, blocks = "Block", size, 1
    elif size <= 16 * gpu.max_cluster:
        rows = max(8, size // gpu.max_cluster)
        team, blocks = "Cluster", size // rows
    else:
        rows = max(8, _power_of_two(_ceil_div(n, gpu.processors)))
        team, blocks = "Grid", _ceil_div(n, rows)
    register_rows = min(rows, REGISTER_ENTRIES // columns)
    shared_bytes = (rows - register_rows) * columns * threads * DOUBLE
    if columns > 8 or rows > 32 or shared_bytes > gpu.shared_bytes - STATIC_SHARED_BYTES:
        return None
    shape: Macros = {"ROWS": rows, "REGISTER_ROWS": register_rows, "COLUMNS": columns}
    return Plan("resident_dense", team, blocks, threads, shape, shared_bytes)


def _triangle(n: int, gpu: Gpu) -> Plan:
    # Large tiles leave fewer subtotals; small ones share the work out more evenly.
    tile = 256 if (n // 256) ** 2 >= 7 * gpu.processors else 128
    return Plan(
        "triangle",
        "Grid",
        gpu.processors,
        512,
        {"TILE": tile, "VECTORS_ON_CHIP": 0},
        scratch_doubles=(3 + _ceil_div(n, tile)) * n,
        block_rows=32 * _ceil_div(n, 32 * gpu.processors),
    )


def _resident_sparse(n: int, pattern: Pattern, gpu: Gpu) -> Plan | None:
    # More lanes a row shorten each thread's work, but need more threads than a large system leaves.
    plans = (
        _resident_rows(n, pattern, gpu, _power_of_two(_ceil_div(pattern.widest_row, most)))
        for most in (32, 64)
    )
    return next(filter(None, plans), None)


def _resident_rows(n: int, pattern: Pattern, gpu: Gpu, lanes: int) -> Plan | None:
    width = min(width for width in ROWS_PER_THREAD if width * lanes >= pattern.widest_row)
    roomy_block = FEW_THREADS * ROWS_PER_THREAD[width]
    size = max(32, _power_of_two(n)) * lanes
    blocks = 1 if size <= 2 * roomy_block else min(gpu.max_cluster, size // FEW_THREADS)
    span, halo = size // blocks, pattern.bandwidth if blocks > 1 else 0
    if lanes > 32 or span > 2 * roomy_block or halo > MAX_HALO:
        return None
    threads = min(span, FEW_THREADS) if span <= roomy_block else 2 * FEW_THREADS
    shape: Macros = {
        "ROWS": span // threads,
        "WIDTH": width,
        "LANES": lanes,
        "REORDERED": int(pattern.reordered),
    }
    team: Team = "Cluster" if blocks > 1 else "Block"
    return Plan(
        "resident_sparse", team, blocks, threads, shape, (span // lanes + 2 * halo) * DOUBLE, halo=halo
    )


def _diagonals(n: int, pattern: Pattern, gpu: Gpu) -> Plan | None:
    # Worth it only if the diagonals, gaps included, take fewer bytes than CSR's 12 an entry.
    if pattern.offsets is None or len(pattern.offsets) * n * DOUBLE > pattern.entries * 12:
        return None
    return _streamed("diagonals", {"DIAGONALS": len(pattern.offsets)}, n, 1, gpu)


def _csr(n: int, pattern: Pattern, gpu: Gpu) -> Plan:
    lanes = min(32, _power_of_two(_ceil_div(pattern.entries, 4 * n)))
    return replace(_streamed("csr", {"LANES": lanes}, n, lanes, gpu), long_row=128 * lanes)


def _streamed(storage: Storage, shape: Macros, n: int, lanes: int, gpu: Gpu) -> Plan:
    # Many threads hide the latency of memory, but make each sum slower.
    threads = min(1024, max(MAX_BLOCKS, _power_of_two(n * lanes // (4 * gpu.processors))))
    block_rows = max(threads // lanes, 32 * _ceil_div(n, 32 * gpu.processors))
    blocks = _ceil_div(n, block_rows)
    vector_bytes = 3 * block_rows * DOUBLE
    on_chip = vector_bytes <= gpu.shared_bytes - STATIC_SHARED_BYTES
    return Plan(
        storage,
        "Grid" if blocks > 1 else "Block",
        blocks,
        threads,
        {**shape, "VECTORS_ON_CHIP": int(on_chip)},
        shared_bytes=vector_bytes if on_chip else 0,
        scratch_doubles=n if on_chip else 3 * n,
        block_rows=block_rows,
    )


def _ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def _power_of_two(at_least: int) -> int:
    return 1 << max(at_least - 1, 0).bit_length()
