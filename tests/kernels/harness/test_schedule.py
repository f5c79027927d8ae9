from collections import Counter
from itertools import pairwise

import pytest

from kernelhouse.kernels.harness.schedule import whole_cycles, williams_cycle


@pytest.mark.parametrize(
    ("candidates", "rows"),
    [
        (1, "0"),
        (2, "01 10"),
        (3, "012 201 120 021 102 210"),
        (6, "015243 120354 231405 342510 453021 504132"),
    ],
)
def test_cycles_equal_the_published_ones(candidates: int, rows: str) -> None:
    assert ["".join(map(str, row)) for row in williams_cycle(candidates)] == rows.split()


@pytest.mark.parametrize("m", range(2, 12))
def test_positions_and_predecessors_are_balanced(m: int) -> None:
    cycle = williams_cycle(m)
    positions = Counter(pair for row in cycle for pair in enumerate(row))
    neighbours = Counter(pair for row in cycle for pair in pairwise(row))
    assert (len(positions), len(neighbours)) == (m * m, m * (m - 1))
    assert set(positions.values()) == set(neighbours.values()) == {len(cycle) // m}


def test_rounds_go_up_to_whole_cycles() -> None:
    assert [whole_cycles(rounds, 10) for rounds in (1, 10, 36)] == [10, 10, 40]
