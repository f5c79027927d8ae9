import numpy as np
import pytest
from threadpoolctl import threadpool_info

from kernelhouse.kernels.cg.cases import CASES
from kernelhouse.kernels.cg.problems import build


def test_dense_fixture_meets_the_published_checkpoints() -> None:
    problem = build(CASES["dense-64"])
    assert problem.matrix[0, 0] == pytest.approx(1.5429946805304975, rel=1e-15)
    assert problem.matrix[0, 1] == 0.004629623731539017
    assert problem.solution[0] == -1.1814994169723685
    assert np.linalg.norm(problem.b) == pytest.approx(305.76160793592, rel=1e-13)
    assert problem.matrix.flags.c_contiguous


def test_poisson_fixture_meets_the_published_checkpoints() -> None:
    problem = build(CASES["poisson-8"])
    assert problem.solution[0] == 0.777302355376284
    assert problem.b[0] == pytest.approx(3.1181774887609386, rel=1e-15)
    assert np.linalg.norm(problem.b) == pytest.approx(30.868739915012, rel=1e-13)


@pytest.mark.parametrize(
    ("case", "start", "end"),
    [("poisson-2d-64-large", "b62913a6", "4ad0f70de5"), ("poisson-2d-128-large", "c8f33770", "2f92d3080db")],
)
def test_input_hashes_equal_the_published_ones(case: str, start: str, end: str) -> None:
    digest = build(CASES[case], seed=20261015).sha256()
    assert (digest[: len(start)], digest[-len(end) :]) == (start, end)


@pytest.mark.skipif(
    not {pool.get("architecture") for pool in threadpool_info()} & {"Haswell", "Zen"},
    reason="a dense b has the published bits only from OpenBLAS's AVX2 kernels",
)
def test_dense_input_hash_equals_the_published_one() -> None:
    problem = build(CASES["dense-16"], seed=20261015)
    assert problem.stored_bytes() == 2304
    assert problem.sha256() == "04ecf41eb3c9f6f3bb0045a1a52164ba25df96e9a79703936ea16f4a94476a0d"


@pytest.mark.parametrize("case", ["poisson-8", "scaled-poisson-2d-16", "scaled-poisson-3d-6"])
def test_poisson_matrices_are_canonical_symmetric_csr(case: str) -> None:
    recipe = CASES[case]
    matrix = build(recipe).matrix
    links = recipe.dimensions * (recipe.grid - 1) * recipe.grid ** (recipe.dimensions - 1)
    assert matrix.nnz == recipe.size + 2 * links
    assert matrix.has_canonical_format
    assert matrix.indices.dtype == matrix.indptr.dtype == np.int32
    assert (matrix != matrix.T).nnz == 0
    assert matrix[-1, -1] == 2 * recipe.dimensions * recipe.diagonal_scale**2
