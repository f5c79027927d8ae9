"""The Leaderboards section in a real browser: searching, moving about, and one group's page."""

import re

import pytest
from playwright.sync_api import expect
from report_reader import HOSTILE, RIVAL, group_id


def test_a_group_has_its_board_bound_suite_and_neighbour(reader, full):
    reader.open(group=group_id(full))
    board = reader.cells(".board")
    assert [[row[0], *row[2:6]] for row in board] == [
        ["1", "0.9500", "8.000 µs", "1.00×", "0.800×"],
        ["2", "0.8000", "20.00 µs", "2.50×", "2.00×"],
        ["3", "0.7900", "19.50 µs", "2.44×", "1.95×"],
        ["4", "0.7000", "28.00 µs", "3.50×", "2.80×"],
    ]
    assert board[0][1].startswith(HOSTILE)
    assert "beats_bound" in board[0][1]
    assert f"note: not-reproduced {HOSTILE}\\u202e" in board[2][1]
    for text in (
        "The leader takes 0.800× the bound of 10.00 µs.",
        "a geometric mean over a suite of 2 cases",
        "every submission that the site counts for this kernel is known",
    ):
        expect(reader("#group")).to_contain_text(text)
    assert reader.cells(".apart") == [["NVIDIA B200, stack v1.0", "1", "stack is v1.0 (here: v1.1)"]]


def test_the_records_holders_are_text(reader, full):
    reader.open(group=group_id(full))
    reader.page.get_by_text("Who held the record").press("Enter")
    expect(reader("#group details table").first).to_contain_text("Held by")
    assert reader.cells("#group details") == [
        [HOSTILE, "2026-07-09", "now", "0.9500 · 8.000 µs"],
        ["alpha", "2026-07-03", "2026-07-09", "0.8000 · 20.00 µs"],
        ["beta", "2026-07-02", "2026-07-03", "0.7000 · 28.00 µs"],
        ["alpha", "2026-07-01", "2026-07-02", "0.6000 · 37.00 µs"],
    ]


def test_a_name_stays_text_in_a_tooltip_and_a_heading(desktop, full):
    desktop.open(group=group_id(full))
    desktop("#group .mark-symbol path").last.hover()
    expect(desktop("#vg-tooltip-element")).to_contain_text(HOSTILE)
    desktop.page.get_by_role("link", name="KernelBench", exact=True).click()
    expect(desktop("#evaluations h3")).to_have_text(f"{HOSTILE}, level 1")
    assert desktop("img").count() == 0
    assert desktop("script").count() == 3


def test_back_undoes_a_filter_and_a_whole_search(reader, full):
    shared = group_id(full, "007_softmax")
    reader.open(group=shared)
    if reader.is_phone:
        reader(".back").click()
    reader("#gpu").select_option("NVIDIA H100")
    reader("#q").press_sequentially("rms")
    for _ in range(3 if reader.is_phone else 2):
        reader.page.go_back()
    expect(reader.page).to_have_url(re.compile(f"#group={shared}$"))
    expect(reader("#group h2")).to_have_text("007_softmax")
    expect(reader("#gpu")).to_have_value("")


def test_a_gpu_covers_its_variants_and_its_architecture(reader):
    reader.open()
    reader("#gpu").select_option("NVIDIA H100")
    assert set(reader.search("rmsnorm")) == {"level1/36_RMSNorm_.py"}
    reader.open(source="pyc", gpu="h100")
    expect(reader("#problems li").first).to_contain_text("GPU not named (sm_90)")
    reader.open(source="pyc", gpu="NVIDIA H100 PCIe")
    expect(reader("#no-match")).to_contain_text("Nothing matches")


def test_the_operation_comes_before_its_relatives_and_other_names(reader):
    reader.open()
    assert all(re.search("rms_?norm", name, re.I) for name in reader.search("rms norm")[:2])
    names = reader.search("softmax")
    assert "007_softmax" in names[:3]
    assert names[-1].startswith("level2/")


@pytest.mark.parametrize(
    ("text", "row"),
    [(RIVAL, RIVAL), ("hubert", RIVAL), ("submission/68719", RIVAL), ("nightly-tuning", "nightly-tuning")],
)
def test_a_run_that_is_searched_for_is_in_view(reader, text, row):
    reader.open()
    assert len(reader.search(text)) == 1
    reader("#q").press("Enter")
    expect(reader(".found tbody tr").first).to_contain_text(row)
    expect(reader(".found tbody tr").first).to_be_in_viewport()


def test_back_returns_to_the_same_place_in_the_list(reader):
    reader.open(source="kernelbench-local")
    problem = reader("#problems a").nth(40)
    problem.scroll_into_view_if_needed()
    place = problem.bounding_box()
    for leave in (reader.page.go_back, reader(".back").click if reader.is_phone else reader.page.go_back):
        problem.click()
        expect(reader("#group h2")).to_be_in_viewport()
        leave()
        expect(reader.page).not_to_have_url(re.compile("group="))
        assert problem.bounding_box() == pytest.approx(place, abs=1)


def test_the_keyboard_goes_from_any_section_to_a_group_and_back(reader):
    reader.open(view="sources")
    reader.page.keyboard.type("/L2/007")
    for key in ("ArrowDown", "Enter"):
        reader.page.keyboard.press(key)
    expect(reader("#group h2")).to_have_text("007_softmax")
    expect(reader("#group")).to_be_focused()
    reader.page.keyboard.press("Escape")
    expect(reader("#problems a")).to_be_focused()


def test_every_problem_can_be_listed(reader):
    reader.open()
    reader("#source").select_option("kernelbench-local")
    expect(reader("#problems li")).to_have_count(100)
    reader("#more").get_by_role("button", name="Show all 250").click()
    expect(reader("#problems li")).to_have_count(250)
    expect(reader("#problems a").nth(100)).to_be_focused()


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"gpu": "Z9"}, "no GPU “Z9”"),
        ({"source": "Z9"}, "no source “Z9”"),
        ({"group": "Z9"}, "no group “Z9”"),
        ({"view": "Z9"}, "no section “Z9”"),
        ({"view": "cg", "campaign": "Z9"}, "no campaign “Z9”"),
        ({"view": "cg", "setup": "Z9"}, "no configuration “Z9”"),
        ({"view": "standings", "stack": "Z9"}, "no stack “Z9”"),
        ({"view": "operations", "op": "constructor"}, "no operation “constructor”"),
        ({"view": "operations", "op": "gemm", "gpu": "Z9"}, "no gemm result for “Z9, forward”"),
    ],
)
def test_a_link_to_something_unknown_gets_a_message(reader, state, message):
    reader.open(**state)
    expect(reader.page.get_by_text(message)).to_be_visible()
    assert all(reader("select:visible").evaluate_all("menus => menus.map(m => m.selectedOptions.length)"))
    assert reader("#cg-results:visible").count() == 0


def test_a_tile_keeps_the_search_and_users_runs_have_their_own(reader, full):
    own, published = full.one(
        "SELECT count(*) FILTER (users_own), count(*) FILTER (source = 'kernelbench' AND NOT users_own) "
        "FROM runs"
    )
    reader.open(q="gemm")
    expect(reader("[data-source=kernelbench] b")).to_have_text(str(published))
    expect(reader("[data-source=yours] b")).to_have_text(str(own))
    reader("[data-source=yours]").click()
    expect(reader("#q")).to_have_value("gemm")
    assert all("yours" in about for about in reader("#problems .quiet").all_text_contents())
    expect(reader("#problems")).to_contain_text("timings, yours")
    reader.open(view="sources")
    expect(reader("#sources .card").first).to_contain_text("They take no publisher's licence or credit")


def test_a_count_below_what_is_known_does_not_make_a_history_whole(desktop, full):
    benchmark = full.one("SELECT benchmark FROM sol_coverage WHERE known_submissions > submissions")
    desktop.open(q="submission/68719")
    expect(desktop("#group h2")).to_have_text(benchmark)
    expect(desktop("#group")).to_contain_text("this warehouse has 16 of this kernel's submissions.")


def test_leaving_an_empty_search_keeps_the_keyboard_in_the_page(reader):
    reader.open(q="zzzz")
    reader("#no-match a").press("Enter")
    expect(reader("#q")).to_be_focused()
