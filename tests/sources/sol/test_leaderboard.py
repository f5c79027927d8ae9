"""Fetching the boards and submissions. Two homes hold most situations, each on a kernel of its own."""

from contextlib import closing
from datetime import datetime

import pytest
from driver import House
from fake_sol import FakeSol, kernel, submission
from made_up import write

V11 = "group_key IN (SELECT group_key FROM groups WHERE (facets ->> 'stack') = 'v1.1')"
UNCHANGED = "benchmark ^@ '007_'"
SITUATIONS = [
    *("statuses", "leaves", "revised", "bad", "no_board", "collection", "window"),
    *("pages", "suite", "reinstated", "struck"),
]


class Kernel:
    """A copy of the site's first kernel. Its submission 12 has the id 103012 if it is kernel 103."""

    def __init__(self, sol, situation):
        self.sol, self.id, self.name = sol, number_of(situation), name_of(situation)
        self.define()
        self.add(*(row for row in sol.submissions if row["kernel_id"] == 1))

    def define(self, **changes):
        self.sol.kernels[self.id] = kernel(self.id, self.name, **changes)

    def add(self, *rows):
        self.sol.submissions += [
            row | {"id": 1000 * self.id + row["id"], "kernel_id": self.id} for row in rows
        ]

    def row(self, id):
        return self.sol.row(1000 * self.id + id, self.id)


def number_of(situation):
    return 100 + SITUATIONS.index(situation)


def name_of(situation):
    return f"{number_of(situation)}_{situation}"


def id_of(situation, id):
    return f"submission/{1000 * number_of(situation) + id}"


def of(situation):
    return f"benchmark = '{name_of(situation)}'"


def ids(house, rows):
    """The submissions of some rows, by their numbers on the first kernel."""
    return [int(text[-3:]) for text in house.column(f"SELECT external_id FROM {rows}")]


def board(house, situation):
    return ids(house, f"leaderboard WHERE {of(situation)} AND {V11} ORDER BY rank")


def close_submissions(sol, status=401):
    sol.intercept = lambda handler, _: (status, {"detail": "no"}) if "/submissions" in handler.path else None


def collection(sol):
    Kernel(sol, "collection").row(13)["collection_submission_id"] = 900


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    """Two fetches of a site that serves each kernel's newest 50 submissions."""
    with closing(FakeSol()) as sol:
        house = House(tmp_path_factory.mktemp("sol") / "home").set(sol_url=sol.url)
        sol.window = 50
        leaves, revised, bad, window = (Kernel(sol, name) for name in ("leaves", "revised", "bad", "window"))
        unmeasured = {"is_correct": None, "sol_score": None, "latency_ms": None, "finished_at": None}
        Kernel(sol, "statuses").add(
            submission(20, "queued", 0, 0, status="QUEUED") | unmeasured,
            submission(21, "failed", 0, 0, status="FAILED") | unmeasured,
            submission(22, "wrong", 0.99, 0.011, is_correct=False),
            submission(
                23, "cheat", 0.99, 0.011, is_disqualified=True, disqualification_reason="cached outputs"
            ),
            submission(24, "secret", 0.99, 0.011, submission_mode="private"),
        )
        bad.row(10)["latency_ms"] = -1
        bad.row(11)["compiler"] = "nvcc"
        collection(sol)
        no_board = f"/leaderboard/kernel/{Kernel(sol, 'no_board').id}/"
        sol.intercept = lambda handler, _: (404, {}) if no_board in handler.path else None
        assert house.fetch(publish=False).complete

        sol.submissions.remove(leaves.row(13))
        revised.row(11)["sol_score"] = 0.71
        revised.row(13)["avg_speedup"] = 2.5
        revised.define(bound_ms=0.0198)
        window.add(*(submission(100 + n, "delta", 0.1, 0.3, day=5) for n in range(60)))
        assert house.fetch().complete
    return house


@pytest.fixture(scope="module")
def boards_only(tmp_path_factory):
    """A whole fetch, and then one in which /submissions is refused."""
    with closing(FakeSol()) as sol:
        house = House(tmp_path_factory.mktemp("boards") / "home").set(sol_url=sol.url)
        pages, suite, reinstated, struck = (
            Kernel(sol, n) for n in ("pages", "suite", "reinstated", "struck")
        )
        pages.define(sizes=(128, 128, 256))
        pages.add(*(submission(100 + n, "delta", 0.1, 0.3) for n in range(120)))
        reinstated.row(12)["is_disqualified"] = True
        house.fetch(publish=False)

        close_submissions(sol)
        suite.define(sizes=(128, 512))
        reinstated.row(12)["is_disqualified"], reinstated.row(13)["sol_score"] = False, 0.75
        struck.row(12)["is_disqualified"] = True
        house.last_fetch = house.fetch()
    return house


def test_a_submission_is_one_run_per_kernel_and_its_own_record_wins(fetched):
    assert fetched.one(f"SELECT count(*), count(DISTINCT external_id) FROM runs WHERE {UNCHANGED}") == (6, 5)
    assert fetched.one(
        "SELECT latency_ns, statistic, score, observed_at, hardware FROM runs "
        "WHERE external_id = 'submission/11'"
    ) == (28_000, "geomean", 0.7, datetime(2026, 7, 2, 10, 0, 30, 123456), "NVIDIA B200")
    assert not fetched.rows(
        f"FROM findings WHERE run_digest IN (SELECT run_digest FROM runs WHERE {UNCHANGED})"
    )


def test_the_board_ranks_by_score_and_keeps_stacks_and_references_apart(fetched):
    first = f"benchmark = '007_rms_norm' AND {V11}"
    assert fetched.rows(
        f"SELECT implementation, rank, latency_rank, group_size FROM leaderboard WHERE {first} ORDER BY rank"
    ) == [("alpha", 1, 2, 3), ("gamma", 2, 1, 3), ("beta", 3, 3, 3)]
    assert fetched.rows(f"SELECT kind, latency_ns FROM reference_lines WHERE {first} ORDER BY kind") == [
        ("baseline", 50_000),
        ("bound", 10_000),
    ]
    assert fetched.one(f"SELECT count(*) FROM groups WHERE {UNCHANGED}") == 3


def test_every_page_is_read_and_cases_with_equal_axes_are_all_kept(boards_only):
    assert boards_only.one(f"SELECT count(*) FROM runs WHERE {of('pages')}") == 125
    assert boards_only.column(f"SELECT case_number FROM sol_cases WHERE {of('pages')} ORDER BY ALL") == [
        1,
        2,
        3,
    ]


def test_without_submissions_the_boards_load_and_nothing_is_unlisted(boards_only):
    house = boards_only
    assert house.last_fetch.complete and "only the boards" in house.last_fetch.notes[0]
    assert house.one(f"SELECT count(*), bool_and(listed) FROM runs WHERE {UNCHANGED}") == (6, True)
    counts = [house.one(f"SELECT count(*) FROM {view}") for view in ("runs", "leaderboard")]
    assert house.column("SELECT runs FROM snapshots ORDER BY number") == counts


def test_without_a_board_each_users_best_score_ranks(fetched):
    assert board(fetched, "no_board") == [12, 13, 11]


def test_only_completed_correct_and_qualified_rows_rank_and_private_ones_never_load(fetched):
    added = f"{of('statuses')} AND external_id >= '{id_of('statuses', 20)}'"
    assert dict(fetched.rows(f"SELECT implementation, status FROM runs WHERE {added}")) == {
        "queued": "incomplete_evidence",
        "failed": "runtime_error",
        "wrong": "incorrect_numerical",
        "cheat": "policy_violation",
    }
    assert board(fetched, "statuses") == [12, 13, 11]
    assert "cached outputs" in fetched.one("SELECT detail FROM findings WHERE code = 'disqualified'")


def test_a_row_that_leaves_is_kept_and_unlisted(fetched):
    assert fetched.column("SELECT external_id FROM runs WHERE NOT listed") == [id_of("leaves", 13)]
    assert board(fetched, "leaves") == [12, 11]


def test_a_revised_score_is_a_finding_and_its_old_digest_still_resolves(fetched):
    assert fetched.rows(
        f"SELECT r.external_id, code FROM findings JOIN (FROM runs WHERE {of('revised')}) r "
        "USING (run_digest) ORDER BY ALL"
    ) == [
        (id_of("revised", 11), "revised_upstream"),
        (id_of("revised", 13), "beats_bound"),
        (id_of("revised", 14), "beats_bound"),
    ]
    old = fetched.one(
        "SELECT run_digest FROM leaderboard_as_of(1) WHERE external_id = $id", id=id_of("revised", 11)
    )
    shown = fetched("show", old[:20], "--format", "json").json
    assert (shown["score"], shown["is_current"]) == (0.7, False)
    assert set(fetched.rows(f"SELECT change, external_id FROM changes WHERE {of('revised')}")) == {
        ("revised", id_of("revised", 11)),
        ("revised_bound", None),
    }


def test_a_changed_suite_moves_the_board_whole_even_past_fuller_records(boards_only):
    assert board(boards_only, "suite") == [12, 13, 11]


def test_a_bad_row_is_rejected_alone_and_an_unknown_field_is_drift(fetched):
    locator, reason = fetched.one("SELECT DISTINCT locator, reason FROM rejects")
    assert locator.endswith("submissions[4]") and "latency_ms (-1.0)" in reason
    assert fetched.one(f"SELECT count(*) FROM runs WHERE {of('bad')}") == 4
    assert "'compiler'" in fetched.one("SELECT DISTINCT detail FROM notices WHERE kind = 'drift'")


def test_the_sample_gives_way_at_the_first_complete_fetch_as_no_change(house, sol):
    house.fetch(sample=True, publish=False)
    sol.intercept = lambda handler, _: (403, {}) if handler.path == "/kernels/2" else None
    house.fetch()
    sampled = house.one("SELECT runs FROM snapshots WHERE number = 1")
    assert house.one("SELECT count(*) FROM runs WHERE is_sample") == sampled > 0
    sol.intercept = lambda *_: None
    house.fetch()
    assert house.one("SELECT count(*), bool_or(is_sample), bool_and(listed) FROM runs") == (6, False, True)
    assert house.column("SELECT change FROM changes") == ["new"]


def test_a_later_board_reinstates_a_run_and_rescores_it_everywhere(boards_only):
    house, rescored = boards_only, id_of("reinstated", 13)
    assert board(house, "reinstated") == [12, 13, 11]
    assert "score 0.75" in house("cite", rescored).out and "0.79 became 0.75" in house("changes").out
    result = house("compare", rescored, id_of("reinstated", 11), "--format", "json").json
    assert result["score_difference"] == 0.05


def test_a_leader_that_was_struck_off_holds_no_record(boards_only):
    assert ids(boards_only, f"records WHERE {of('struck')} AND {V11} AND held_until IS NULL") == [13]


def test_rows_that_slide_out_of_the_window_stay_listed_and_records_says_how_much_is_known(fetched):
    assert fetched.one(f"SELECT count(*), bool_and(listed) FROM runs WHERE {of('window')}") == (55, True)
    notice = fetched.one("SELECT DISTINCT detail FROM notices WHERE kind <> 'drift'")
    assert notice.startswith("1 list ") and name_of("bad") in notice
    assert not fetched.rows(f"FROM changes WHERE {of('window')} AND change = 'unlisted'")
    records = fetched("records", name_of("window"))
    assert "has 55 of this kernel's 65 submissions" in records.err and "newest 50" in records.err
    assert "the geometric mean over a suite of 2 cases" in records.out
    assert "every submission" in fetched("records", "L2/007").err


@pytest.mark.parametrize("status", [400, 403, 404, 410, 422])
def test_any_refusal_of_submissions_keeps_the_boards_and_only_they_get_the_token(house, sol, status):
    close_submissions(sol, status)
    snapshot = house.set(sol_token="expired-token").fetch(publish=False)
    assert snapshot.complete and f"HTTP {status}" in snapshot.notes[0] and "newest 50" in snapshot.notes[0]
    assert sum(entry.name.startswith("board/") for entry in snapshot.entries) == 4
    assert [path.split("?")[0] for path, token in sol.requests if token] == ["/submissions"]


def test_a_collections_entry_and_its_child_are_one_run_by_every_route(fetched, house, sol, tmp_path):
    child, runs = id_of("collection", 13), f"runs WHERE {of('collection')}"
    digest, count = fetched.one(
        f"SELECT min(run_digest) FILTER (implementation = 'gamma'), count(*) FROM {runs}"
    )
    assert count == 5 and board(fetched, "collection") == [12, 13, 11]
    for name in ("submission/900", child):
        assert fetched("show", name, "--format", "json").json["run_digest"] == digest

    # KernelIndex has the child, without its parent's id, and the boards have only the parent.
    manifests = dict(fetched.rows("SELECT digest, manifest FROM manifests"))
    parts = {
        part: manifests[manifests[digest]["spec"][f"{part}Digest"]] for part in ("protocol", "environment")
    }
    collection(sol)
    close_submissions(sol)
    house.fetch(publish=False)
    house.load(write(tmp_path / "child.json", {"run": manifests[digest]} | parts))
    assert house.one(f"SELECT count(*) FROM {runs} AND implementation = 'gamma'") == 1
    assert house("show", child, "--format", "json").json["external_id"] == "submission/900"
