from contextlib import closing
from datetime import datetime

import pytest
from driver import House
from fake_sol import FakeSol, kernel, submission
from made_up import write

V11 = (
    "benchmark = '007_rms_norm' AND group_key IN (SELECT group_key FROM groups "
    "WHERE (facets ->> 'stack') = 'v1.1')"
)
BOARD = f"SELECT external_id FROM leaderboard WHERE {V11} ORDER BY rank"


def close_submissions(sol, status=401):
    sol.intercept = lambda handler, _: (status, {"detail": "no"}) if "/submissions" in handler.path else None


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    """A home with one fetch of the unchanged site."""
    with closing(FakeSol()) as sol:
        house = House(tmp_path_factory.mktemp("sol") / "home").set(sol_url=sol.url)
        house.fetch()
    return house


def test_a_submission_is_one_run_per_kernel_and_its_own_record_wins(fetched):
    house = fetched
    assert house.one("SELECT count(*), count(DISTINCT external_id) FROM runs") == (6, 5)
    assert house.one(
        "SELECT latency_ns, statistic, score, observed_at, hardware FROM runs "
        "WHERE external_id = 'submission/11'"
    ) == (28_000, "geomean", 0.7, datetime(2026, 7, 2, 10, 0, 30, 123456), "NVIDIA B200")
    assert house.one("SELECT count(*) FROM findings") == 0


def test_the_board_ranks_by_score_and_keeps_stacks_and_references_apart(fetched):
    house = fetched
    assert house.rows(
        f"SELECT implementation, rank, latency_rank, group_size FROM leaderboard WHERE {V11} ORDER BY rank"
    ) == [
        ("alpha", 1, 2, 3),
        ("gamma", 2, 1, 3),
        ("beta", 3, 3, 3),
    ]
    assert house.rows(f"SELECT kind, latency_ns FROM reference_lines WHERE {V11} ORDER BY kind") == [
        ("baseline", 50_000),
        ("bound", 10_000),
    ]
    assert house.one("SELECT count(*) FROM groups") == 3


def test_every_page_is_read_and_cases_with_equal_axes_are_all_kept(house, sol):
    sol.kernels[1] = kernel(1, "007_rms_norm", sizes=(128, 128, 256))
    sol.submissions += [submission(100 + n, "delta", 0.1, 0.3) for n in range(120)]
    house.fetch()
    assert house.one("SELECT count(*) FROM runs") == 126
    assert house.column("SELECT case_number FROM sol_cases WHERE kernel_id = 1 ORDER BY ALL") == [1, 2, 3]


def test_without_submissions_the_boards_load_and_nothing_is_unlisted(house, sol):
    house.fetch(publish=False)
    close_submissions(sol)
    snapshot = house.fetch()
    assert snapshot.complete and "only the boards" in snapshot.notes[0]
    assert house.one("SELECT count(*), bool_and(listed) FROM runs") == (6, True)
    assert house.column("SELECT runs FROM snapshots ORDER BY number") == [6, 5]


def test_without_a_board_each_users_best_score_ranks(house, sol):
    sol.intercept = lambda handler, _: (404, {}) if "/leaderboard" in handler.path else None
    assert house.fetch().complete
    assert house.column(BOARD) == ["submission/12", "submission/13", "submission/11"]


def test_only_completed_correct_and_qualified_rows_rank_and_private_ones_never_load(house, sol):
    unmeasured = {"is_correct": None, "sol_score": None, "latency_ms": None, "finished_at": None}
    sol.submissions += [
        submission(20, "queued", 0, 0, status="QUEUED") | unmeasured,
        submission(21, "failed", 0, 0, status="FAILED") | unmeasured,
        submission(22, "wrong", 0.99, 0.011, is_correct=False),
        submission(23, "cheat", 0.99, 0.011, is_disqualified=True, disqualification_reason="cached outputs"),
        submission(24, "secret", 0.99, 0.011, submission_mode="private"),
    ]
    house.fetch()
    assert dict(
        house.rows("SELECT implementation, status FROM runs WHERE external_id >= 'submission/20'")
    ) == {
        "queued": "incomplete_evidence",
        "failed": "runtime_error",
        "wrong": "incorrect_numerical",
        "cheat": "policy_violation",
    }
    assert len(house.column(BOARD)) == 3
    assert "cached outputs" in house.one("SELECT detail FROM findings WHERE code = 'disqualified'")


def test_a_row_that_leaves_is_kept_and_unlisted(house, sol):
    house.fetch(publish=False)
    sol.submissions.remove(sol.row(13))
    house.fetch()
    assert house.column("SELECT external_id FROM runs WHERE NOT listed") == ["submission/13"]
    assert house.column(BOARD) == ["submission/12", "submission/11"]


def test_a_revised_score_is_a_finding_and_its_old_digest_still_resolves(house, sol):
    house.fetch()
    old = house.one("SELECT run_digest FROM runs WHERE external_id = 'submission/11'")
    sol.row(11)["sol_score"] = 0.71
    sol.row(13)["avg_speedup"] = 2.5
    sol.kernels[1] = kernel(1, "007_rms_norm", bound_ms=0.0198)
    house.fetch()
    assert house.rows(
        "SELECT r.external_id, code FROM findings JOIN runs r USING (run_digest) ORDER BY ALL"
    ) == [
        ("submission/11", "revised_upstream"),
        ("submission/13", "beats_bound"),
        ("submission/14", "beats_bound"),
    ]
    shown = house("show", old[:20], "--format", "json").json
    assert (shown["score"], shown["is_current"]) == (0.7, False)
    assert set(house.rows("SELECT change, external_id FROM changes")) == {
        ("revised", "submission/11"),
        ("revised_bound", None),
    }


def test_a_changed_suite_moves_the_board_whole_even_past_fuller_records(house, sol):
    house.fetch(publish=False)
    close_submissions(sol)
    sol.kernels[1] = kernel(1, "007_rms_norm", sizes=(128, 512))
    house.fetch()
    assert house.column(BOARD) == ["submission/12", "submission/13", "submission/11"]


def test_a_bad_row_is_rejected_alone_and_an_unknown_field_is_drift(house, sol):
    sol.row(10)["latency_ms"] = -1
    sol.row(11)["compiler"] = "nvcc"
    house.fetch()
    locator, reason = house.one("SELECT locator, reason FROM rejects")
    assert locator.endswith("submissions[4]") and "latency_ms (-1.0)" in reason
    assert house.one("SELECT count(*) FROM runs") == 5
    assert "'compiler'" in house.one("SELECT detail FROM notices WHERE kind = 'drift'")


def test_the_sample_gives_way_at_the_first_complete_fetch_as_no_change(house, sol):
    house.fetch(sample=True)
    sampled = house.one("SELECT count(*) FROM runs WHERE is_sample")
    sol.intercept = lambda handler, _: (403, {}) if handler.path == "/kernels/2" else None
    house.fetch()
    assert house.one("SELECT count(*) FROM runs WHERE is_sample") == sampled > 0
    sol.intercept = lambda *_: None
    house.fetch()
    assert house.one("SELECT count(*), bool_or(is_sample), bool_and(listed) FROM runs") == (6, False, True)
    assert house.column("SELECT change FROM changes") == ["new"]


def test_a_later_board_reinstates_a_run_and_rescores_it_everywhere(house, sol):
    sol.row(12)["is_disqualified"] = True
    house.fetch(publish=False)
    close_submissions(sol)
    sol.row(12)["is_disqualified"], sol.row(13)["sol_score"] = False, 0.75
    house.fetch()
    assert house.column(BOARD) == ["submission/12", "submission/13", "submission/11"]
    assert "score 0.75" in house("cite", "13").out and "0.79 became 0.75" in house("changes").out
    assert house("compare", "13", "11", "--format", "json").json["score_difference"] == 0.05


def test_a_leader_that_was_struck_off_holds_no_record(house, sol):
    close_submissions(sol)
    house.fetch(publish=False)
    sol.row(12)["is_disqualified"] = True
    house.fetch()
    assert house.one(f"SELECT external_id FROM records WHERE {V11} AND held_until IS NULL") == "submission/13"


def test_rows_that_slide_out_of_the_window_stay_listed_and_records_says_how_much_is_known(house, sol):
    sol.window = 50
    house.fetch(publish=False)
    sol.submissions += [submission(100 + n, "delta", 0.1, 0.3, day=5) for n in range(60)]
    house.fetch()
    assert house.one("SELECT count(*), bool_and(listed), (SELECT count(*) FROM notices) FROM runs") == (
        56,
        True,
        0,
    )
    assert "Unlisted" not in house("changes").out
    records = house("records", "L1/007")
    assert "has 55 of this kernel's 65 submissions" in records.err and "newest 50" in records.err
    assert "the geometric mean over a suite of 2 cases" in records.out
    assert "every submission" in house("records", "L2/007").err


@pytest.mark.parametrize("status", [400, 403, 404, 410, 422])
def test_any_refusal_of_submissions_keeps_the_boards_and_only_they_get_the_token(house, sol, status):
    close_submissions(sol, status)
    snapshot = house.set(sol_token="expired-token").fetch(publish=False)
    assert snapshot.complete and f"HTTP {status}" in snapshot.notes[0] and "newest 50" in snapshot.notes[0]
    assert sum(entry.name.startswith("board/") for entry in snapshot.entries) == 4
    assert [path.split("?")[0] for path, token in sol.requests if token] == ["/submissions"]


def test_a_collections_entry_and_its_child_are_one_run_by_every_route(house, sol, tmp_path):
    sol.row(13)["collection_submission_id"] = 900
    house.fetch()
    digest, count = house.one("SELECT min(run_digest) FILTER (implementation = 'gamma'), count(*) FROM runs")
    assert count == 6 and house.column(BOARD) == ["submission/12", "submission/13", "submission/11"]
    for name in ("submission/900", "submission/13"):
        assert house("show", name, "--format", "json").json["run_digest"] == digest

    # KernelIndex has the child, without its parent's id, and the boards have only the parent.
    manifests = dict(house.rows("SELECT digest, manifest FROM manifests"))
    parts = {
        part: manifests[manifests[digest]["spec"][f"{part}Digest"]] for part in ("protocol", "environment")
    }
    other = House(tmp_path / "other").set(sol_url=sol.url)
    close_submissions(sol)
    other.fetch(publish=False)
    other("import", write(tmp_path / "child.json", {"run": manifests[digest]} | parts))
    assert other.one("SELECT count(*) FROM runs WHERE implementation = 'gamma'") == 1
    assert other("show", "submission/13", "--format", "json").json["external_id"] == "submission/900"
