"""Planning needs no GPU: every plan must cover its matrix and fit the device it was made for."""

import pytest
from cg_properties import SEEDED
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelhouse.kernels.cg.cuda.arguments import MAILBOX_SLOTS
from kernelhouse.kernels.cg.cuda.plan import STATIC_SHARED_BYTES, Gpu, Pattern, plan_dense, plan_sparse

H100 = Gpu(processors=132, shared_bytes=227 * 1024, hopper=True)
RTX_2060 = Gpu(processors=30, shared_bytes=64 * 1024, hopper=False)

GPUS = st.sampled_from([H100, RTX_2060]) | st.builds(
    Gpu, st.integers(1, 200), st.sampled_from([64 * 1024, 99 * 1024]), st.just(False)
)
SIZES = st.integers(1, 600) | st.integers(1, 5000) | st.integers(1, 10**5)
THOROUGH = settings(SEEDED, max_examples=400)


def grid_pattern(side):
    return Pattern(entries=5 * side * side - 4 * side, widest_row=5, bandwidth=side, offsets=(0, 1, side))


def assert_fits(plan, gpu):
    assert plan.threads % 32 == 0
    assert plan.shared_bytes + STATIC_SHARED_BYTES <= gpu.shared_bytes
    assert plan.blocks <= {"Block": 1, "Cluster": gpu.max_cluster, "Grid": gpu.processors}[plan.team]
    assert gpu.hopper or plan.team != "Cluster"


@THOROUGH
@given(n=SIZES, gpu=GPUS)
def test_a_dense_plan_covers_the_matrix(n, gpu):
    plan = plan_dense(n, gpu)
    assert_fits(plan, gpu)
    if plan.storage == "resident_dense":
        assert n <= plan.blocks * plan.shape["ROWS"] <= MAILBOX_SLOTS
        assert n <= plan.threads * plan.shape["COLUMNS"]
    else:
        assert n <= plan.blocks * plan.block_rows
        assert plan.blocks <= plan.threads  # one thread collects each block's term of a sum


@THOROUGH
@given(n=SIZES | st.integers(1, 10**8), gpu=GPUS, data=st.data())
def test_a_sparse_plan_covers_the_matrix(n, gpu, data):
    widest = data.draw(st.integers(1, min(n, 40)) | st.integers(1, n))
    bandwidth = data.draw(st.integers(0, n - 1))
    offsets = data.draw(st.sampled_from([None, (0, bandwidth)]))
    plan = plan_sparse(n, Pattern(data.draw(st.integers(0, n * widest)), widest, bandwidth, offsets), gpu)
    assert_fits(plan, gpu)
    if plan.storage == "resident_sparse":
        assert n * plan.shape["LANES"] <= plan.blocks * plan.threads * plan.shape["ROWS"]
        assert plan.shape["WIDTH"] * plan.shape["LANES"] >= widest
        assert plan.blocks == 1 or plan.halo >= bandwidth
    else:
        assert n <= plan.blocks * plan.block_rows


@pytest.mark.parametrize(
    ("n", "on_h100", "on_rtx_2060"),
    [
        (32, ("resident_dense", "Block"), ("resident_dense", "Block")),
        (256, ("resident_dense", "Cluster"), ("resident_dense", "Grid")),
        (2048, ("resident_dense", "Grid"), ("triangle", "Grid")),
        (16384, ("triangle", "Grid"), ("triangle", "Grid")),
    ],
)
def test_a_dense_matrix_stays_on_the_chip_while_it_fits(n, on_h100, on_rtx_2060):
    plans = plan_dense(n, H100), plan_dense(n, RTX_2060)
    assert [(plan.storage, plan.team) for plan in plans] == [on_h100, on_rtx_2060]


@pytest.mark.parametrize(
    ("n", "pattern", "gpu", "storage"),
    [
        (128**2, grid_pattern(128), H100, "resident_sparse"),
        (128**2, grid_pattern(128), RTX_2060, "diagonals"),
        (1024**2, grid_pattern(1024), H100, "diagonals"),
        (10**6, Pattern(7 * 10**6, 20, 999_000, None), H100, "csr"),
        (10**6, Pattern(10**6 + 6, 2, 900, (0, 5, 70, 900)), H100, "csr"),  # diagonals that are mostly gaps
        (2000, Pattern(80_000, 100, 1200, None), H100, "resident_sparse"),
        (1000, Pattern(2998, 1000, 999, None), H100, "csr"),  # one row too wide for registers
    ],
)
def test_sparse_storage_follows_the_pattern(n, pattern, gpu, storage):
    assert plan_sparse(n, pattern, gpu).storage == storage
