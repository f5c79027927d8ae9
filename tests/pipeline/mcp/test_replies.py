"""Whatever its rows hold, a reply fits."""

import pytest

from kernelhouse.pipeline.mcp import replies

LONG = "é\n" * 30_000


@pytest.mark.parametrize(
    ("row", "caveats", "summary", "cut"),
    [
        ({"evaluation": {"source_code": LONG, "verdict": "wrong"}}, [], {}, "source_code"),
        ({"cases": [{"axes": {"m": m}} for m in range(5000)]}, [], {}, "cases"),
        ({f"column_{n}": n for n in range(5000)}, [], {}, "rows"),
        ({"details": {LONG: 1}}, [], {}, LONG[:40]),
        ({}, [f"Caveat {n}." for n in range(5000)], {}, "caveats"),
        ({}, [LONG], {"heading": LONG}, "heading"),
    ],
    ids=["text", "list", "columns", "key", "caveats", "summary"],
)
def test_a_row_that_does_not_fit_is_cut_and_says_where(row, caveats, summary, cut):
    reply = replies.of_answer([{"id": 1} | row, {"id": 2}], caveats, summary=summary)
    assert len(replies.as_text(reply).encode()) <= replies.MOST_BYTES
    assert ([row["id"] for row in reply["rows"]], reply["next_offset"]) == ([1], 1)
    assert cut in reply["caveats"][-2]


def test_zero_and_false_are_not_left_out_as_empty():
    row = {"rank": 0, "tied": False, "none": None, "list": [], "nan": float("nan"), "share": 0.123456789}
    assert replies.brief(row) == {"rank": 0, "tied": False, "share": 0.123457}
