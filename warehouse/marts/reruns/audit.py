"""What an audit found about KernelBench's check, in words."""

from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Context
from typing import NamedTuple

from ...storage.database import Row

# If both hold, only the first is said.
WEAKNESSES = {
    "zeros_pass": "all zeros pass the check",
    "ignores_inputs": "the output for other inputs passes the check",
}
_SOUND = "the check is sound: it refuses all zeros and the output for other inputs, and the reference repeats"
NOTABLE_TF32_GAIN = 1.5


class Remark(NamedTuple):
    kind: str
    """weak, unrepeatable or sound, and then tf32_gains or tf32."""
    found: str
    so: str | None = None


def remarks(audit: Row) -> Iterator[Remark]:
    """What one row of `kernelbench_audit` says, the worst first."""
    weakness = next((words for flaw, words in WEAKNESSES.items() if audit[flaw]), None)
    if weakness:
        yield Remark("weak", weakness, "a correct sample proves nothing")
    if not audit["repeatable"]:
        found = "the reference fails the check against its own second call"
        yield Remark("unrepeatable", found, "a right kernel may fail")
    elif not weakness:
        yield Remark("sound", _SOUND)
    if gain := audit["tf32_speedup"]:
        # Rounded in decimal, as the report's tables are. As a float, 8.135 would round down.
        rounded = Context(3, ROUND_HALF_UP).create_decimal(str(gain))
        found = f"allowing TF32 alone makes the reference {rounded:.2f}× as fast"
        if gain > NOTABLE_TF32_GAIN:
            yield Remark("tf32_gains", found, "a speed-up may need no new kernel")
        else:
            yield Remark("tf32", found)
