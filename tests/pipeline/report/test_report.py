"""The report, as a file and in a real browser."""

import html
import json
import re
import subprocess
import sys

import pytest
from browser import chromium, needs_chromium, offline_page
from driver import COMMAND, House
from fake_sol import FakeSol, submission
from playwright.sync_api import expect

from kernelhouse.pipeline.report import contents
from kernelhouse.warehouse.storage.database import Database

HOSTILE = '</script><script>alert(1)</script><img src="http://127.0.0.1:9/x" onerror=alert(2)><!--'
PHONE = {"width": 375, "height": 700}

expect.set_options(timeout=30_000)


def write_evaluation(folder):
    """Four problems with 8 ms baselines: 4×, 1.6× and 0.5× as fast, and one wrong."""
    folder.mkdir()
    gpu = {"hardware": "NVIDIA L4"}
    timing = {"mean": 8.0, "std": 0.1, "min": 7.9, "max": 8.2, "num_trials": 100} | gpu
    samples = {
        problem: [{"sample_id": 0, "compiled": True, "correctness": ms > 0, "runtime": ms, "metadata": gpu}]
        for problem, ms in enumerate([2.0, 5.0, 16.0, -1.0], 1)
    }
    (folder / "eval_results.json").write_text(json.dumps(samples))
    baselines = {"level1": {f"{problem}_problem.py": timing for problem in samples}}
    (folder / "baseline_time_torch.json").write_text(json.dumps(baselines))
    return folder


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A house with something for every section of the page."""
    root = tmp_path_factory.mktemp("report")
    sol = FakeSol()
    sol.submissions.append(submission(15, HOSTILE, 0.95, 0.008, day=9))
    house = House(root / "home").set(sol_url=sol.url)
    try:
        house.fetch("sol-execbench", "cg-baseline", publish=False)
    finally:
        sol.close()
    house.fetch("kernelbench", "pyc", sample=True, publish=False)
    house("import", write_evaluation(root / "run"), "--level", 1, "--name", HOSTILE)
    return house


@pytest.fixture(scope="module")
def report(full):
    full("report", full.home.report)
    return full.home.report


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def cells(page, table):
    return [
        row.locator("td").all_inner_texts() for row in page.locator(table).first.locator("tbody tr").all()
    ]


def group_link(house, stack="v1.1"):
    sql = "SELECT group_key FROM groups WHERE benchmark = '007_rms_norm' AND (facets ->> 'stack') = $stack"
    return "#group=" + house.one(sql, stack=stack)[7:19]


@needs_chromium
def test_search_filter_and_open_a_group(browser, report, full):
    with offline_page(browser, report) as page:
        problems = page.locator("#problems .name")
        page.get_by_label("Search").fill("007")
        expect(problems).to_have_text(["007_rms_norm", "007_softmax"])
        page.get_by_label("GPU").select_option("NVIDIA L4")
        expect(page.locator("#group")).to_contain_text("Nothing matches")
        page.get_by_label("GPU").select_option("NVIDIA B200")
        page.get_by_label("Source", exact=True).select_option("sol-execbench")
        page.get_by_label("Search").fill("RMS-norm")
        expect(problems).to_have_text(["007_rms_norm"])
        problems.click()

        expect(page).to_have_url(re.compile(group_link(full)[1:]))
        board = cells(page, "#group table")
        assert [(row[0], row[2], row[3]) for row in board] == [
            ("1", "0.9500", "8.000 µs"),
            ("2", "0.8000", "20.00 µs"),
            ("3", "0.7900", "19.50 µs"),
            ("4", "0.7000", "28.00 µs"),
        ]
        assert board[0][1].startswith(HOSTILE)
        assert "beats_bound" in board[0][1]
        expect(page.locator("#group svg")).to_contain_text("SOL Bound · 10.00 µs")


@needs_chromium
def test_a_name_stays_text_in_a_tooltip_and_a_heading(browser, report, full):
    with offline_page(browser, report, group_link(full)) as page:
        page.locator("#group .mark-symbol path").last.hover()
        expect(page.locator("#vg-tooltip-element")).to_contain_text(HOSTILE)
        page.get_by_role("link", name="KernelBench", exact=True).click()
        expect(page.get_by_role("heading", name=f"{HOSTILE}, level 1")).to_be_visible()
        assert page.locator("img").count() == 0
        assert page.locator("script").count() == 3


@needs_chromium
def test_a_group_says_why_its_neighbour_is_kept_apart(browser, report, full):
    with offline_page(browser, report, group_link(full)) as page:
        [neighbour] = cells(page, "#group table >> nth=-1")
        assert neighbour == ["NVIDIA B200, stack v1.0", "1", "stack is v1.0 (here: v1.1)"]
        page.get_by_role("link", name=neighbour[0]).click()
        expect(page).to_have_url(re.compile(group_link(full, "v1.0")))
        page.go_back()
        expect(page.locator("#group bdi").first).to_have_text(HOSTILE)


@needs_chromium
def test_the_keyboard_is_enough(browser, report):
    with offline_page(browser, report, "#view=sources") as page:
        page.keyboard.type("/007")
        for key in ("ArrowDown", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#group h2")).to_have_text("007_softmax")
        expect(page.locator("#problems a").last).to_be_focused()


@needs_chromium
def test_the_cg_figures_are_the_warehouses(browser, report, full):
    configuration = "cpu-release-cpu-dense-f64-v1-none-prepared-fused1-host"
    expected = full.rows(
        "SELECT case_name, peer, speedup FROM cg_speedups WHERE configuration = $c", c=configuration
    )
    with offline_page(browser, report, "#view=cg") as page:
        page.get_by_label("Solver and configuration").select_option(f"native in {configuration}")
        expect(page.locator("#cg .mark-symbol.role-mark path")).to_have_count(len(expected))
        rows = cells(page, "#cg table")
    assert list(dict.fromkeys(row[0] for row in rows)) == [
        "dense-64",
        "dense-256",
        "dense-1024",
        "dense-2048",
    ]
    assert {(case, peer): float(speedup[:-1]) for case, peer, speedup, *_ in rows} == pytest.approx(
        {(case, peer): speedup for case, peer, speedup in expected}, rel=0.006
    )


@needs_chromium
def test_kernelbench_has_a_dot_for_each_problem_that_opens_its_group(browser, report, full):
    pairs = full.one(
        "SELECT count(*) FROM groups WHERE family = 'kernelbench_baseline_timing' AND entrants = 2"
    )
    with offline_page(browser, report, "#view=kernelbench") as page:
        dots = page.locator("#hosts .mark-symbol path")
        expect(dots).to_have_count(pairs)
        expect(page.locator("[data-evaluation] svg")).to_contain_text("torch-eager")
        assert cells(page, "#kernelbench table") == [["3%", "2%", "1%", "1.47×"]]
        dots.last.click()
        expect(page.locator("#group table").first).to_contain_text("torch-compile-inductor")


@needs_chromium
def test_a_dark_phone_needs_no_sideways_scrolling(browser, report, full):
    with offline_page(browser, report, viewport=PHONE, color_scheme="dark") as page:
        expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")
        for fragment, shown in [
            ("#", "#problems"),
            (group_link(full), "#group svg"),
            ("#view=cg", "#cg svg"),
            ("#view=kernelbench", "#hosts svg"),
            ("#view=sources", "#sources"),
        ]:
            page.goto(report.as_uri() + fragment)
            expect(page.locator(shown).first).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], fragment


@needs_chromium
def test_an_empty_warehouse_says_what_to_do(browser, house, sol):
    sol.submissions = []
    house.fetch()
    house("report", house.home.report)
    with offline_page(browser, house.home.report) as page:
        for section, advice in [
            ("Leaderboards", "kernelhouse run --sample"),
            ("CG solvers", "kernelhouse bench"),
            ("KernelBench", "kernelhouse import runs/"),
        ]:
            page.get_by_role("link", name=section).click()
            expect(page.get_by_text(advice)).to_be_visible()


@needs_chromium
def test_a_limit_keeps_every_groups_best_and_is_stated(browser, house, sol, monkeypatch):
    monkeypatch.setitem(contents.LIMITS, "runs", 4)
    house.fetch()
    assert "only 4 runs" in house("report", house.home.report).err
    with offline_page(browser, house.home.report, group_link(house)) as page:
        expect(page.locator("main > .notice")).to_contain_text("only 4 runs")
        expect(page.locator("#group .notice")).to_contain_text("2 of this group's 4 runs")
        assert cells(page, "#group table")[0][:2] == ["1", "alpha"]


def test_the_fast_p_curve_passes_through_the_scores(full):
    with Database(full.home) as db:
        [evaluation] = contents.rows(db, "evaluations")
    [score] = evaluation["scores"]
    curve = dict(zip(score["p"], score["share"], strict=True))
    assert [curve[p] for p in (0, 0.5, 1, 1.55, 1.6, 2, 4)] == [0.75, 0.5, 0.5, 0.5, 0.25, 0.25, 0]


def test_the_page_credits_every_source_and_marks_the_sample(report, full):
    page = html.unescape(report.read_text())
    for credit, licence in full.rows("SELECT credit, licence FROM sources SEMI JOIN runs USING (source)"):
        assert credit in page
        assert licence in page
    assert (
        f"{full.one('SELECT count(*) FROM runs WHERE is_sample')} of these runs are the bundled sample"
        in page
    )


def test_a_failed_fetch_is_flagged(house, sol):
    house.fetch(publish=False)
    sol.intercept = lambda handler, reply: (404, {})
    house.fetch()
    house("report", house.home.report)
    assert "last fetch failed" in house.home.report.read_text()


def test_the_command_needs_no_dagster_and_gives_the_same_bytes(report, full, tmp_path):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "report", tmp_path / "new" / "again.html"]
    done = subprocess.run(command, env=full.environment, capture_output=True, text=True, check=True)
    assert "jinja2" in done.stderr
    assert "dagster" not in done.stderr
    assert command[-1].read_bytes() == report.read_bytes()


def test_mistakes_are_refused(full, house, tmp_path):
    assert "no warehouse" in house("report", tmp_path / "page.html", status=2).err
    assert "is not a file" in full("report", tmp_path, status=2).err
    assert "the warehouse itself" in full("report", full.home.database, status=2).err
