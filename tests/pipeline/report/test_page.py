"""Writing the report: the file, its limits and its caches."""

import html
import json
import subprocess
import sys

import pytest
from browser import offline_page
from driver import COMMAND
from playwright.sync_api import expect
from report_reader import Reader, group_id

from kernelhouse.pipeline import api
from kernelhouse.pipeline.report import contents
from kernelhouse.warehouse.storage.database import Database


def test_an_empty_warehouse_says_what_to_do(browser, house, sol):
    sol.submissions = []
    house.fetch()
    house("report", house.home.report)
    with offline_page(browser, house.home.report) as page:
        for section, advice in [
            ("Operations", "No run is ranked"),
            ("Standings", "--only sol-execbench"),
            ("KernelBench", "kernelhouse import runs/"),
            ("Replications", "kernelhouse rerun kernelbench"),
            ("CG solvers", "kernelhouse bench"),
            ("Your timings", "kernelhouse import timings.csv"),
            ("Leaderboards", "kernelhouse run --sample"),
        ]:
            page.get_by_role("link", name=section).click()
            expect(page.get_by_text(advice)).to_be_visible()


def test_limits_keep_the_best_and_are_stated_as_is_a_failed_fetch(browser, house, sol, monkeypatch):
    monkeypatch.setitem(contents.LIMITS, "groups", 2)
    monkeypatch.setitem(contents.LIMITS, "runs", 3)
    house.fetch(publish=False)
    sol.intercept = lambda handler, reply: (404, {})
    house.fetch()
    assert "only 2 groups and 3 runs" in house("report", house.home.report).err
    with offline_page(browser, house.home.report, f"#group={group_id(house)}") as page:
        expect(page.locator("main > .notice")).to_contain_text("only 2 groups and 3 runs")
        expect(page.locator("#group .notice")).to_contain_text("2 of this group's 4 runs")
        expect(page.locator(".tiles")).to_contain_text("last fetch failed")
        assert Reader(page, house.home.report).cells(".board")[0][:2] == ["1", "alpha"]


def test_the_fast_p_curve_passes_through_the_scores(full):
    with Database(full.home) as db:
        [evaluation] = contents.rows(db, "evaluations")
    [score] = evaluation["scores"]
    curve = dict(zip(score["p"], score["share"], strict=True))
    assert [curve[p] for p in (0, 0.5, 1, 1.55, 1.6, 2, 4)] == [0.03, 0.02, 0.02, 0.02, 0.01, 0.01, 0]


def test_the_page_credits_every_source_and_marks_the_sample(report, full):
    page = html.unescape(report.read_text())
    published = "SELECT credit, licence FROM sources SEMI JOIN (FROM runs WHERE NOT users_own) USING (source)"
    for credit, licence in full.rows(published):
        assert credit in page
        assert licence in page
    samples = full.one("SELECT count(*) FROM runs WHERE is_sample")
    assert f"{samples} of these runs are the bundled sample" in page


@pytest.mark.parametrize(
    ("value", "shown"),
    [("a\nb", "a\\nb"), ("a\u202eb", "a\\u202eb"), ("é" * 600, "é" * 500 + "…"), (float("nan"), None)],
    ids=["control", "reordering", "long", "not a number"],
)
def test_text_inside_json_is_made_fit_to_show(value, shown):
    packed = contents._packed([json.dumps({"key": [value]}, ensure_ascii=False)], "JSON")
    assert json.loads(contents.orjson.dumps(packed)) == [{"key": [shown]}]


def test_a_second_page_loads_no_slow_library_and_has_the_same_bytes(report, full, tmp_path):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "report", tmp_path / "new" / "again.html"]
    done = subprocess.run(command, env=full.environment, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "jinja2" in imported
    assert not imported & {"dagster", "vl_convert", "pandas"}
    assert command[-1].read_bytes() == report.read_bytes()


def test_python_gets_the_caveats_that_the_command_prints(full, tmp_path):
    [caveat] = api.write_report(tmp_path / "page.html", home=full.home.root).caveats()
    assert "read the terms of" in caveat and "sol-execbench" in caveat


def test_mistakes_are_refused(full, house, tmp_path):
    assert "no warehouse" in house("report", tmp_path / "page.html", status=2).err
    assert "is not a file" in full("report", tmp_path, status=2).err
    assert "is not HTML" in full("report", full.home.database, status=2).err
