"""The report's other sections in a real browser, held against the warehouse."""

import re

import pytest
from playwright.sync_api import expect
from report_reader import HOSTILE


def test_standings_never_mix_stacks(desktop):
    desktop.open(view="standings")
    assert desktop.cells("#collections")[:2] == [[HOSTILE, "1", "1", "0.9500"], ["alpha", "0", "1", "0.8000"]]
    desktop("#choose-stack").select_option("v1.0")
    assert desktop.cells("#overall") == [["alpha", "1", "1", "0.9000", "1/1"]]
    desktop("#collections td a").press("Enter")
    assert desktop.cells("#led") == [["007_rms_norm", "L1", "1 of 1", "0.9000"]]
    desktop.page.go_back()
    expect(desktop("#collections td a")).to_be_focused()


def test_compiling_counts_ties_apart_and_rounds_once(reader):
    reader.open(view="kernelbench")
    card = reader("#hosts .card").first
    expect(card).to_contain_text("is faster on 1, ties on 2 and is slower on 1")
    card.get_by_text("Show all 4").press("Enter")
    assert [row[1:3] for row in reader.cells("#hosts")] == [
        ["0.500×", "slower"],
        ["1.00×", "tie"],
        ["1.02×", "tie"],
        ["1.99×", "faster"],
    ]


def test_an_evaluation_has_one_denominator_and_a_dot_opens_its_group(desktop):
    desktop.open(view="kernelbench")
    expect(desktop("#evaluations")).to_contain_text(
        "100 problems, 5% compiled and 4% are correct; 95 are missing"
    )
    expect(desktop("#evaluations")).to_contain_text("a wrong kernel passes problem 23.")
    expect(desktop("#evaluations")).to_contain_text("all trusted samples were not checked")
    assert desktop.cells("#evaluations") == [["torch-eager", "3%", "2%", "1%", "1.47×"]]
    desktop("#hosts .mark-symbol path").first.click()
    expect(desktop(".board")).to_contain_text("torch-compile-inductor")


def test_replications_and_the_audit_are_the_warehouses(desktop, full):
    desktop.open(view="replications")
    desktop.wait_for_charts()
    assert (
        desktop("#reruns .mark-symbol path").count() == full.one("SELECT count(ratio) FROM replications") > 0
    )
    weak = full.one(
        "SELECT count(DISTINCT benchmark) FROM kernelbench_audit WHERE zeros_pass OR ignores_inputs"
    )
    expect(desktop("#audit")).to_contain_text(f"{weak} of 250 audited problems")
    assert desktop.cells("#notes")[0][1] == f"not-reproduced {HOSTILE}\\u202e"
    desktop("#audit a").first.click()
    expect(desktop("#group .notice").first).to_contain_text("a correct sample proves nothing")

    group, ratio = full.rows(
        "SELECT group_key, ratio FROM replications JOIN runs USING (run_digest) WHERE verdict = 'reproduced'"
    )[0]
    desktop.open(group=group)
    expect(desktop(".board")).to_contain_text(
        f"reproduced A rerun on NVIDIA H100 80GB HBM3 took {ratio:#.3g}×"
    )


def test_timings_go_over_their_commits(desktop):
    desktop.open(view="timings")
    assert [row[1:4] for row in desktop.cells("#latest")[:4]] == [
        ["now fails", "had a time, now fails: its value is OOM", "main eee5555"],
        ["missing", "missing from eee5555", "main ccc3333"],
        ["36.00 µs", "+20.0%, slower", "nightly-tuning bbb2222"],
        ["110.0 µs", "+10.0%, slower", "main eee5555"],
    ]
    desktop("#latest a").nth(3).click()
    expect(desktop("#group .mark-line.role-mark path")).to_have_count(2)
    desktop.open(view="timings")
    desktop("#latest a").nth(2).click()
    expect(desktop("#group svg")).to_contain_text("aaa1111bbb2222")
    assert [row[1] for row in desktop.cells("#group")] == ["36.00 µs", "30.00 µs"]


def test_the_cg_figures_are_the_warehouses(desktop, full):
    configuration = "cpu-release-cpu-dense-f64-v1-none-prepared-fused1-host"
    expected = full.rows(
        "SELECT case_name, peer, speedup FROM cg_speedups WHERE configuration = $c", c=configuration
    )
    desktop.open(view="cg")
    labels = desktop("#choose-setup optgroup").evaluate_all(
        "groups => groups.flatMap(g => [...g.children].map(o => `${g.label}: ${o.text.split(' (')[0]}`))"
    )
    assert len(set(labels)) == len(labels) == 76
    assert not [
        label for label in labels if re.search(r"f64|fused\d|release|, (host|device|blas)(,|$)", label)
    ]
    desktop("#choose-setup").select_option(f"native in {configuration}")
    expect(desktop("#cg .mark-symbol.role-mark path")).to_have_count(len(expected))
    rows = desktop.cells("#cg-results")
    expect(desktop("#cg-results svg")).to_contain_text("dense-64dense-256dense-1024dense-2048")
    assert [row[3] for row in rows] == sorted((row[3] for row in rows), key=["slower", "tie", "faster"].index)
    assert {(case, peer): float(speedup[:-1]) for case, peer, speedup, *_ in rows} == pytest.approx(
        {(case, peer): speedup for case, peer, speedup in expected}, rel=0.005
    )


def test_cg_losses_are_one_marked_list(reader, full):
    behind, slower = full.one(
        "SELECT count(*) FILTER (speedup < 1), count(*) FILTER (speedup_high < 1) FROM cg_speedups"
    )
    reader.open(view="cg")
    expect(reader("#cg-losses")).to_contain_text("A solver of cgpy's is behind")
    reader("#cg-losses").get_by_role("button", name=f"Show all {behind}").click()
    assert [row[3] for row in reader.cells("#cg-losses")] == ["slower"] * slower + ["tie"] * (behind - slower)
    worst = full.one("SELECT min(speedup) FROM cg_speedups")
    assert reader.cells("#cg-losses")[0][2] == f"{worst:#.3g}×"
    expect(reader("#cg .notice")).to_contain_text(f"worst loss is {worst:#.3g}×")
    reader("#cg-losses .prose a").first.click()
    expect(reader("#cg-results .tag.warning").first).to_have_text("slower")
    expect(reader("#cg-results h3")).to_be_in_viewport()
    expect(reader("#cg-results svg")).to_contain_text("0.5×1×")
