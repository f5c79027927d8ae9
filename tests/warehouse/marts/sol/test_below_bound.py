"""A trace whose every case is far below its bound, on the sample's board."""

from pathlib import Path

from kernelhouse.warehouse import Warehouse


def test_target_names_the_cases_that_beat_their_bounds_and_gives_no_rank(house):
    house.fetch("sol-execbench", sample=True, publish=False)
    house.load(Path(__file__).with_name("below-bound.jsonl"), name="cached")
    done = house("target", "L1/004", "--trace", "cached")
    assert "all 16 cases beat their bounds" in done.err and done.out.count("beats bound") == 16
    assert "estimated" not in done.out and "1.0000" not in done.out
    trace = house("target", "L1/004", "--trace", "cached", "--format", "json").json["trace"]
    assert (trace["estimated_score"], trace["estimated_rank"], trace["cases_beating_bound"]) == (
        None,
        None,
        16,
    )
    with Warehouse(house.home.root) as warehouse:
        assert warehouse.target("L1/004", trace="cached")["trace"][0] == trace
