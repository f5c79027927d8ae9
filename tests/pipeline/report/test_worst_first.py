"""The report shows the worst first, names what it doubts, and says what the commands say."""

import pytest
from browser import DESKTOP, offline_page
from playwright.sync_api import expect
from report_reader import RIVAL, Reader

from kernelhouse.warehouse.marts.sol import standings
from kernelhouse.warehouse.storage.database import Database


@pytest.fixture(scope="module")
def tab(browser, troubled):
    with offline_page(browser, troubled.home.report, viewport=DESKTOP) as page:
        yield Reader(page, troubled.home.report)


def test_the_overall_standings_are_the_commands(desktop, full):
    with Database(full.home) as db:
        overall = standings.overall(standings.standings(db, stack="v1.1"))
    desktop.open(view="standings")
    desktop.unfold()
    assert [row[:4] for row in desktop.cells("#overall")] == [
        [row["implementation"], str(row["firsts"]), str(row["boards"]), f"{row['mean_score']:.4f}"]
        for row in overall.rows
    ]
    expect(desktop("#standings .lead")).to_contain_text(overall.caveats[0])


@pytest.mark.parametrize("entrant", ["alpha", "team 0", "team 5"])
def test_an_entrant_has_the_commands_gaps_with_its_losses_first(desktop, full, entrant):
    boards = full("standings", "--user", entrant, "--format", "json").json
    entered = [board for board in boards if board["entered"]]
    firsts = sum(board["rank"] == 1 for board in entered)
    mean = sum(board["score"] for board in entered) / len(entered)
    desktop.open(view="standings", entrant=entrant)
    expect(desktop("#entrant")).to_contain_text(
        f"Entered {len(entered)} of {len(boards)} boards, first on {firsts}, with a mean score of {mean:.4f}"
    )
    assert [row[0] for row in desktop.cells("#entrant")] == sorted({board["collection"] for board in entered})
    shown = desktop.cells("#behind") if firsts < len(entered) else []
    assert [[row[0], row[1], *row[4:]] for row in shown] == [
        [board["benchmark"], board["collection"], f"{board['gap']:.4f}", board["leader"]]
        for board in entered
        if board["rank"] > 1
    ]
    assert desktop("#led tbody tr").count() == firsts


@pytest.mark.parametrize(("typed", "name"), [("ALPHA", "alpha"), ("hubert", RIVAL), ("Team 1", "team 1")])
def test_a_link_names_an_entrant_and_a_stack_as_the_command_does(desktop, full, typed, name):
    assert full("standings", "--user", typed, "--stack", "1.1").out.startswith(f"{name} on stack v1.1")
    desktop.open(view="standings", entrant=typed, stack="1.1")
    expect(desktop("#entrant h3")).to_have_text(f"{name} on stack v1.1")


@pytest.mark.parametrize(
    ("problem", "doubts", "remarks"),
    [
        ((2, 66), ["its own second call, so a right kernel may fail", "reference 3.51× as fast"], []),
        ((1, 23), ["all zeros pass the check, so a correct sample proves nothing"], ["allowing TF32 alone"]),
        (
            (1, 19),
            [],
            ["the check is sound", "allowing TF32 alone makes the reference 1.00× as fast"],
        ),
    ],
)
def test_a_problem_says_what_its_audit_found(desktop, full, problem, doubts, remarks):
    audited = "SELECT group_key FROM kernelbench_audit a JOIN runs USING (run_digest) WHERE a.level = $l"
    desktop.open(group=full.column(f"{audited} AND problem_id = $p", l=problem[0], p=problem[1])[0])
    for selector, expected in ((".checks .notice", doubts), (".checks p.quiet", remarks)):
        shown = desktop(selector).all_text_contents()
        assert len(shown) == len(expected)
        assert all(words in text for words, text in zip(expected, shown, strict=True)), shown


def test_an_audit_of_other_code_is_linked_and_not_claimed(desktop, full):
    groups = "SELECT group_key FROM groups WHERE benchmark LIKE 'level1/%' AND source = 'kernelbench'"
    other = "facets ->> 'code' NOT IN (SELECT code FROM kernelbench_audit)"
    known = "benchmark IN (SELECT benchmark FROM kernelbench_audit)"
    desktop.open(group=full.column(f"{groups} AND ({other}) AND {known} ORDER BY 1")[0])
    expect(desktop(".checks")).to_contain_text("This version of the problem was not audited.")
    desktop(".checks p a").click()
    expect(desktop(".checks")).to_contain_text("The audit found")


def test_the_audits_lists_have_the_worst_first(desktop, full):
    desktop.open(view="replications")
    zeros = full.one("SELECT count(*) FROM kernelbench_audit WHERE zeros_pass")
    found = [row[1] for row in desktop.cells("#audit-weak")]
    assert found[:zeros] == ["all zeros pass the check, in fp32"] * zeros
    assert [row[0][:10] for row in desktop.cells("#audit-unrepeatable")] == ["level2/66_"]
    gains = full.column("SELECT tf32_speedup FROM kernelbench_audit ORDER BY 1 DESC LIMIT 12")
    assert [float(row[1][:-1]) for row in desktop.cells("#audit-tf32_gains")] == pytest.approx(
        gains, abs=0.006
    )


def test_an_audit_links_to_its_group_after_a_change_of_host(tab):
    tab.open(view="replications")
    tab("#audit-weak a").click()
    expect(tab("#group")).to_contain_text("lab, NVIDIA H100 PCIe")


def test_every_group_of_a_problem_has_its_replications_verdict(tab, troubled):
    groups = "SELECT facets ->> 'host', group_key FROM groups WHERE benchmark = 'level1/2_Problem.py'"
    groups = dict(troubled.rows(groups))
    for host in ("same", "other", "lab"):
        tab.open(group=groups[host])
        expect(tab(".checks li")).to_have_text(
            "differs torch-eager, published on same, NVIDIA H100 PCIe: a rerun took 1.20× its time."
        )
        assert ("only on another GPU" in tab(".checks").inner_text()) == (host == "other")


def test_reruns_are_worst_first_and_can_be_filtered(tab):
    tab.open(view="replications")
    assert [row[2] for row in tab.cells("#reruns")] == ["0.400×", "2.00×", "1.20×"]
    tab("#choose-verdict").select_option("reproduced")
    assert [row[2] for row in tab.cells("#reruns")] == ["1.05×", "1.00×"]
    tab("#choose-q").press_sequentially("LEVEL1/1")
    assert [row[0] for row in tab.cells("#reruns")] == ["level1/1_Problem.py"]
    expect(tab("#reruns .card")).to_contain_text("Of 1 matching run")
    expect(tab.page.get_by_text("no note that matches “LEVEL1/1”")).to_be_visible()
    tab.back()
    expect(tab("#choose-q")).to_have_value("")
    tab.back()
    tab.page.get_by_role("link", name="2 published runs").click()
    assert [row[1] for row in tab.cells("#reruns")] == ["other gpu"] * 2


@pytest.mark.parametrize("text", ["1/1", "level 1 problem 1", "level1-001 eager"])
def test_the_replications_filter_takes_the_words_of_find(desktop, text):
    desktop.open(view="replications", q=text, verdict="other_gpu")
    rows = desktop("#reruns td a").all_text_contents()
    assert set(rows) == {"level1/1_Square_matrix_multiplication_.py"}
    expect(desktop("#audit-weak")).to_contain_text("0 of 1 audited problem")


def test_a_campaign_under_two_hosts_counts_once(tab, troubled):
    runs, rows, run = troubled.one(
        "SELECT count(DISTINCT run_digest), count(*), min(run_digest) "
        "FROM replications WHERE source = 'pyc-local'"
    )
    assert rows == 2 * runs
    tab.open(view="replications")
    card = tab("#reruns .card").filter(has_text="second-name")
    expect(card).to_contain_text("(kernelhouse-h100 and second-name)")
    assert tab("#reruns .card").count() == 2
    assert f"Of {runs} published run" in card.inner_text()
    tab.open(q=run[7:19])
    assert tab(".found").inner_text().count("A rerun on") == 1


def test_an_evaluation_names_its_suspects_as_score_does(tab, troubled):
    tab.open(view="kernelbench")
    card = tab("#evaluations .card").filter(has_text="imported, level 1")
    assert tab.cells(".suspects") == [
        ["Problem 4", "excessive_speedup", "80.0×", "torch-eager"],
        ["Problem 2", "excessive_speedup", "16.0×", "torch-eager"],
    ]
    said = " ".join(troubled("score", "imported").err.lower().split())
    remarks = [text.lower() for text in card.locator(".remark").all_text_contents() if "dashed" not in text]
    assert "problems 2, 4 are suspect" in remarks[0]
    assert all(remark in said for remark in remarks)
    card.get_by_role("link", name="Problem 4").click()
    expect(tab("#group h2")).to_contain_text("level1/4")


def test_evaluated_kernels_have_their_failures_first(tab):
    tab.open(view="kernelbench")
    assert [row[1:3] for row in tab.cells("#verdicts")] == [
        ["wrong", ""],
        ["compile error", ""],
        ["correct", "2.00×"],
        ["correct", "0.500×"],
        ["correct", "3.00×"],
    ]
    assert tab("#verdicts .remark").inner_text() == "first line\nsecond line"


def test_a_note_keeps_its_lines_and_a_doubt_comes_first(tab):
    text = "Ran it twice.\nBoth were <b>slower</b>\\x1b."
    tab.open(view="replications")
    assert tab("#notes .wide bdi").all_inner_texts() == [text, "A later comment"]
    tab("#notes a").first.click()
    assert text in tab(".board").inner_text()


def test_a_history_draws_its_worst_and_names_the_rest(tab):
    tab.open(view="timings")
    card = tab("#histories .card").first
    expect(card.locator("h3")).to_have_text("scan")
    expect(card.locator(".mark-line.role-mark path")).to_have_count(8)
    expect(card).to_contain_text("draws 8 of 10 histories")
    expect(card).to_contain_text("Only the table has main · impl0 and main · impl1.")
    assert [row[1] for row in tab.cells("#histories")[:2]] == ["impl9", "impl8"]


def test_unreadable_rows_are_named_without_their_folder(tab):
    tab.open(view="sources")
    expect(tab("#rejects")).to_contain_text("Not read: kernelbench: eval_results.json")
