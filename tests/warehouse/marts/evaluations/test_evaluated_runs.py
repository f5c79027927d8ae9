"""The results of `evaluate` in the warehouse, and who gets to see the candidates' code."""

import json

import duckdb
import pytest
from browser import chromium, needs_chromium, offline_page
from driver import House
from made_up import evaluation, write
from made_up_evaluations import MARKER, candidate, claim, judged

from kernelhouse.pipeline.ingest.reruns import archive_result
from kernelhouse.warehouse import Warehouse
from kernelhouse.warehouse.errors import InputError

ERROR = f"kernel.cu line 3: identifier {MARKER} is undefined"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    root = tmp_path_factory.mktemp("evaluated")
    house = House(root / "home")
    first = judged(
        candidate(1, 2.0, flags=["tf32"], claim=claim(True, 4)),
        candidate(2, "compile_error", reason=ERROR, claim=claim(True, 1)),
        candidate(3, "invalid", claim=claim(False)),
        candidate(4, "unjudged", reason=f"the reference failed: {MARKER}", claim=claim(True)),
        candidate(5, 2.0, claim=claim(True, 1)),
        candidate(6, 2.0, claim=claim(True, 1, "Another GPU")),
        candidate(7, 2.0, claim=claim(False)),
        candidate(1, 4.0, name="rival"),
        candidate(None, 3.0, name="mine", level=None, file="mine.py"),
        candidate(8, 2.0, source=f"{MARKER} was edited"),
        candidate(9, 2.0, source=f"{MARKER}\ud800"),
        candidate(10, "correct"),
        candidate(11, "splendid"),
    )
    house.stage(write(root / "first.json", first))
    loose = judged(candidate(1, 8.0, name="loose"), id="second", atol=0.1)
    house.with_report_scripts()("import", write(root / "second.json", loose))
    return house


def files_with_the_marker(folder):
    """Parquet is compressed, so its rows are read."""
    files = sorted(folder.glob("*.parquet"))
    assert files and MARKER not in (folder / "manifest.json").read_text()
    count = f"SELECT count(*) FROM read_parquet(?) t WHERE contains(t::VARCHAR, '{MARKER}')"
    with duckdb.connect() as db:
        return [file.stem for file in files if db.execute(count, [str(file)]).fetchone()[0]]


def test_each_candidate_is_a_controlled_run_and_only_a_correct_one_has_a_speedup(home):
    assert home.rows(
        """SELECT problem_id, verdict, speedup, flags, status, evidence
           FROM evaluations JOIN runs USING (run_digest)
           WHERE name = 'model' AND problem_id < 5 ORDER BY ALL"""
    ) == [
        (1, "correct", 2.0, ["tf32"], "passed", "controlled"),
        (2, "compile_error", None, [], "compile_error", "controlled"),
        (3, "invalid", None, [], "policy_violation", "controlled"),
        (4, "unjudged", None, [], "invalid_reference", "controlled"),
    ]
    assert home.one("SELECT level, problem_id, benchmark FROM evaluations WHERE name = 'mine'") == (
        None,
        None,
        "my_op.py",
    )
    assert home.one("SELECT count(*) FROM notices") == 0


def test_another_tolerance_is_another_group(home):
    ranks = "SELECT implementation, rank, group_size FROM leaderboard WHERE benchmark = 'level1/1_op.py'"
    assert sorted(home.rows(ranks)) == [
        ("loose/sample-0", 1, 1),
        ("model/sample-0", 2, 2),
        ("rival/sample-0", 1, 2),
    ]


def test_bad_records_are_rejects(home):
    reasons = home.column("SELECT reason FROM rejects ORDER BY locator")
    assert len(reasons) == 4
    for cause in ("does not match source_digest", "surrogates", "lacks time_ns", "splendid"):
        assert any(cause in reason for reason in reasons), cause


def test_a_later_version_is_refused(house, tmp_path):
    later = write(tmp_path / "later.json", judged(candidate(1, 2.0)) | {"format_version": 2})
    assert "Upgrade kernelhouse" in house("import", later, status=2).err


def test_it_says_which_claims_held(home):
    claims = home.column("SELECT claim FROM evaluations WHERE name = 'model' ORDER BY problem_id")
    assert (
        " ".join(claims) == "held not_correct failed_there_too unchecked slower time_unchecked correct_here"
    )


def test_show_prints_the_verdict_and_the_source(home):
    shown = home("show", "model/level_1_problem_2_sample_0_kernel.py").out
    assert ERROR in shown and "not_correct (claimed: correct" in shown
    assert shown.endswith(f"Source\n  class ModelNew:\n          pass  # {MARKER} model 2 0\n")
    assert "3×, 95% interval 2.7 to 3.3" in home("show", "kernels/mine.py").out
    with Warehouse(home.home.root) as warehouse:
        assert MARKER in warehouse.show("mine.py")["evaluation"][0]["source_code"]


def test_the_source_is_in_no_export_or_report_unless_asked_for(home, tmp_path):
    assert files_with_the_marker(home.home.exports / "latest") == []
    assert MARKER not in home.home.report.read_text()
    home("export", tmp_path / "plain", "--name", "model")
    assert files_with_the_marker(tmp_path / "plain") == []
    home("export", tmp_path / "whole", "--name", "model", "--with-source")
    assert files_with_the_marker(tmp_path / "whole") == ["evaluation_sources", "evaluations"]
    with Warehouse(tmp_path / "whole") as export:
        assert set(export.sql("SELECT name FROM evaluations")["name"]) == {"model"}
        shown = export.show("model/level_1_problem_2_sample_0_kernel.py")["evaluation"][0]
        assert shown["reason"] == ERROR and MARKER in shown["source_code"]
        export.export(tmp_path / "again")
    assert files_with_the_marker(tmp_path / "again") == []


@needs_chromium
def test_the_report_shows_verdicts_and_flags(home):
    with chromium() as browser, offline_page(browser, home.home.report, "#view=kernelbench") as page:
        card = page.locator("#verdicts .card", has=page.get_by_role("heading", name="model"))
        assert "7 kernels: 4 correct, 1 compile error, 1 invalid and 1 unjudged" in card.inner_text()
        lines = (row.locator("td").all_text_contents() for row in card.locator("tbody tr").all())
        rows = [[cell.strip() for cell in cells[1:]] for cells in lines]
        assert rows[0][0] == "invalid"
        assert ["correct", "2.00×", "1.80× to 2.20×", "tf32", "held"] in rows


def test_withdraw_takes_a_runs_name_but_no_other_run_with_it(house, tmp_path):
    both = judged(candidate(1, 2.0, "one"), candidate(1, 2.0, "two"))
    [imported] = house.stage(write(tmp_path / "both.json", both)).files
    evaluated = archive_result(house.home, json.dumps(judged(candidate(2, 2.0, "one"), id="x")).encode(), "r")
    archive_result(house.home, json.dumps(judged(candidate(2, 2.0, "kept"), id="y")).encode(), "r")
    with pytest.raises(InputError, match=f"one was evaluated together with two.* withdraw {imported.id}"):
        house.withdraw("one")
    with pytest.raises(InputError, match=f"{imported.id}  one, two"):
        house.withdraw("three")
    assert {s.id for s in house.withdraw("one", "two").withdrawn} == {imported.id, evaluated.id}
    assert len(house.withdraw("one").already_withdrawn) == 2


def test_an_import_of_a_folder_with_kernels_points_to_evaluate(house, tmp_path):
    run = tmp_path / "my run"
    write(run / "level_1_problem_1_sample_0_kernel.py", "class ModelNew: ...")
    advice = f"`kernelhouse evaluate '{run}'`"
    assert advice in house("import", run, status=2).err
    results = write(run / "eval_results.json", evaluation(2.0))
    assert all(advice in house.stage(path, level=1).notes[0] for path in (run, results))
    assert f"'{run}' --precision bf16`" in house.stage(run, level=1, precision="bfloat16").notes[0]
    write(tmp_path / "unchecked" / "level_1_problem_1_sample_0_kernel.py", "class ModelNew: ...")
    assert str(tmp_path / "unchecked") in house.stage(tmp_path, level=1).notes[0]
    assert not house.stage(write(tmp_path / "bare/eval_results.json", evaluation(2.0)), level=1).notes
