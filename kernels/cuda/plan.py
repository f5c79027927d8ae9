"""Chooses a kernel and its shape from a matrix's size and pattern. Needs no GPU."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..method import Options
from .arguments import MAX_DIAGONALS

Storage: TypeAlias = Literal["resident_dense", "triangle", "resident_sparse", "diagonals", "csr"]
Team: TypeAlias = Literal["Block", "Cluster", "Grid"]
Macros: TypeAlias = dict[str, int | str]

DOUBLE = 8
STATIC_SHARED_BYTES = 4096  # left for the teams' own buffers
STREAMING_THREADS = 1024
RESIDENT_WIDTHS = (5, 7, 9, 16, 32)  # rows are padded to one of these, so that few kernels are compiled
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


def _resident_dense(n: int, gpu: Gpu) -> Plan | None:
    size = max(32, _power_of_two(n))
    threads = min(size, 256)
    columns = _ceil_div(n, threads)
    team: Team
    if size <= 64:
        team, rows, blocks = "Block", size, 1
    elif gpu.hopper and size <= 32 * gpu.max_cluster:
        team, rows, blocks = "Cluster", size // gpu.max_cluster, gpu.max_cluster
    else:
        rows = max(8, _power_of_two(_ceil_div(n, gpu.processors)))
        team, blocks = "Grid", _ceil_div(n, rows)
    # A thread has room for 64 matrix entries, or fewer beside many columns' worth of vectors.
    register_rows = min(rows, (64 if columns <= 4 else 48) // columns)
    shared_bytes = (rows - register_rows) * columns * threads * DOUBLE
    if columns > 8 or rows > 64 or shared_bytes > gpu.shared_bytes - STATIC_SHARED_BYTES:
        return None
    shape: Macros = {"ROWS": rows, "REGISTER_ROWS": register_rows, "COLUMNS": columns}
    return Plan("resident_dense", team, blocks, threads, shape, shared_bytes)


def _triangle(n: int, gpu: Gpu) -> Plan:
    # Large tiles leave fewer subtotals; small ones share the work out more evenly.
    tile = 256 if (n // 256) ** 2 >= 16 * gpu.processors else 128
    shape: Macros = {"TILE": tile, "LOADS": 16, "LOAD": "__ldg", "VECTORS_ON_CHIP": 0}
    block_rows = 32 * _ceil_div(n, 32 * gpu.processors)
    scratch = (3 + _ceil_div(n, tile)) * n
    return Plan("triangle", "Grid", gpu.processors, 512, shape, 0, scratch, block_rows)


def _resident_sparse(n: int, pattern: Pattern, gpu: Gpu) -> Plan | None:
    width = next((width for width in RESIDENT_WIDTHS if width >= pattern.widest_row), None)
    if width is None:
        return None
    # A row takes three registers an entry and twelve for its vectors; 256 threads have 255 each.
    capacity = 256 * _power_of_two(216 // (3 * width + 12) + 1) // 2
    size = max(32, _power_of_two(n))
    blocks = 1 if size <= min(capacity, 1024) else min(gpu.max_cluster, size // 256)
    halo = pattern.bandwidth if blocks > 1 else 0
    span = size // blocks
    if span > capacity or halo > MAX_HALO:
        return None
    threads = min(span, 256)
    shape: Macros = {"ROWS": span // threads, "WIDTH": width}
    team: Team = "Cluster" if blocks > 1 else "Block"
    return Plan("resident_sparse", team, blocks, threads, shape, (span + 2 * halo) * DOUBLE, halo=halo)


def _diagonals(n: int, pattern: Pattern, gpu: Gpu) -> Plan | None:
    # Worth it only if the diagonals, gaps included, take fewer bytes than CSR's 12 an entry.
    if pattern.offsets is None or len(pattern.offsets) * n * DOUBLE > pattern.entries * 12:
        return None
    assert len(pattern.offsets) <= MAX_DIAGONALS
    return _streamed("diagonals", {"DIAGONALS": len(pattern.offsets), "UNROLL": 2}, n, STREAMING_THREADS, gpu)


def _csr(n: int, pattern: Pattern, gpu: Gpu) -> Plan:
    lanes = min(32, _power_of_two(_ceil_div(pattern.entries, 4 * n)))
    return _streamed("csr", {"LANES": lanes, "LONG_ROW": 256 * lanes}, n, STREAMING_THREADS // lanes, gpu)


def _streamed(storage: Storage, shape: Macros, n: int, rows_at_once: int, gpu: Gpu) -> Plan:
    block_rows = max(rows_at_once, 32 * _ceil_div(n, 32 * gpu.processors))
    blocks = _ceil_div(n, block_rows)
    vector_bytes = 3 * block_rows * DOUBLE
    on_chip = vector_bytes <= gpu.shared_bytes - STATIC_SHARED_BYTES
    return Plan(
        storage,
        "Grid" if blocks > 1 else "Block",
        blocks,
        STREAMING_THREADS,
        {**shape, "VECTORS_ON_CHIP": int(on_chip)},
        shared_bytes=vector_bytes if on_chip else 0,
        scratch_doubles=n if on_chip else 3 * n,
        block_rows=block_rows,
    )


def _ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def _power_of_two(at_least: int) -> int:
    return 1 << max(at_least - 1, 0).bit_length()
