"""A submission's manifests are written as text, so they are held against the general way to make them."""

from datetime import datetime

from fake_sol import kernel
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kernelhouse.sources.sol import definitions
from kernelhouse.sources.sol.api_replies import Definition, Result
from kernelhouse.sources.sol.runs import Contest
from kernelhouse.warehouse.model.manifest import IMPLEMENTATION, RUN, comparison_key

FIGURES = st.floats(allow_nan=False, allow_infinity=False) | st.integers(0, 9)
ROWS = st.builds(
    Result,
    username=st.text(max_size=5),
    latency_ms=st.none() | FIGURES | st.floats(1e-6, 1e3),
    sol_score=st.none() | FIGURES,
    avg_speedup=st.none() | FIGURES,
    fast_1_count=st.none() | st.integers(0, 2**53 - 1),
    finished_at=st.none() | st.datetimes(),
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.text(min_size=1, max_size=6), st.lists(ROWS, min_size=1, max_size=3))
@example(
    '"version":""{%s}\\', [Result(username="", latency_ms=1, sol_score=1, finished_at=datetime(999, 1, 2))]
)
def test_manifests_are_valid_and_canonical(name, rows):
    definition = Definition.model_validate(kernel(1, name))
    operation = definitions.operation(definition)
    suite = definitions.suite(definition, operation)
    contest = Contest(definitions.problem(definition, operation, suite, None), operation, suite, "B200", name)
    for row in rows:
        run = contest.run(row, 7, "incorrect_numerical", "url", 0)
        for kind, written in ((RUN, run.record.run), (IMPLEMENTATION, run.record.implementation)):
            made = kind(written.spec, written.metadata)
            assert (written.canonical_spec, written.digest) == (made.canonical_spec, made.digest)
        spec = run.record.run.spec
        assert run.record.comparison_key == comparison_key(spec, suite.spec)
        assert spec["sourceNative"]["benchmark"] == name
        assert (
            spec["observedAt"]
            == (row.finished_at or datetime(1970, 1, 1)).isoformat("T", "milliseconds") + "Z"
        )
