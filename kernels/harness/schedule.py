"""Williams rounds: each candidate takes every position, and follows every other, equally often."""


def williams_cycle(candidates: int) -> list[tuple[int, ...]]:
    """One cycle of running orders for candidates numbered from 0."""
    m = candidates
    if m < 2:
        return [tuple(range(m))]
    zigzag = [(i + 1) // 2 if i % 2 else -(i // 2) for i in range(m)]

    def row(shift: int) -> tuple[int, ...]:
        return tuple((first + shift) % m for first in zigzag)

    if m % 2 == 0:
        return [row(shift) for shift in range(m)]
    # An odd square is balanced only together with its mirror image.
    square = [row(t * (m + 1) // 2) for t in range(m)]
    return square + [row(t * (m - 1) // 2)[::-1] for t in range(1, m + 1)]


def whole_cycles(rounds: int, cycle_rows: int) -> int:
    """`rounds`, rounded up so that no cycle is cut short."""
    return -(-rounds // cycle_rows) * cycle_rows
