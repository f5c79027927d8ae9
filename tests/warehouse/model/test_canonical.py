import pytest
import rfc8785
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kernelhouse.warehouse.model.canonical import canonical, parse_canonical

NUMBERS = (
    st.floats(allow_nan=False, allow_infinity=False)
    | st.integers(-(2**53) + 1, 2**53 - 1)
    | st.builds(
        lambda digits, power: float(f"{digits}e{power}"), st.integers(-999, 999), st.integers(-12, 25)
    )
)
TEXT = st.text(max_size=8) | st.text('e-+.01,]}null"\\\uffff\U00010000', max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=1000, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(TEXT, VALUES, max_size=3) | st.fixed_dictionaries({"n": NUMBERS}) | VALUES)
@example({"a": 1.0})
@example({"a": [1e-05, 1e-06]})
@example({"a": 1e16})
@example({"a": 1e21})
@example({"a": -0.0})
@example({"\uffff": 1, "\U00010000": 2})
def test_it_equals_the_reference_package(value):
    assert (text := canonical(value)) == rfc8785.dumps(value)
    assert canonical(parse_canonical(text.decode())) == text


@pytest.mark.parametrize(
    "value", [float("nan"), float("inf"), 2**53, "\ud800", {1: 2}, object()], ids=lambda v: type(v).__name__
)
def test_it_refuses_what_json_cannot_hold(value):
    with pytest.raises(ValueError):
        canonical({"a": value})
