"""Standings, places won and lost, and targets, over three fetches of a made-up site."""

from contextlib import closing

import pytest
from driver import House
from fake_sol import FakeSol, kernel, submission

from kernelhouse.warehouse import Warehouse


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    """L1/007 ends as delta, epsilon, alpha, gamma, beta. L1/009 is open. L1/062 has its bound beaten."""
    with closing(FakeSol()) as sol:
        house = House(tmp_path_factory.mktemp("competitor") / "home").set(sol_url=sol.url)
        sol.kernels |= {3: kernel(3, "009_rope"), 4: kernel(4, "062_cache")}
        sol.submissions += [
            submission(20, "beta", 0.52, 0.047, kernel_id=3, evaluation_stack_version="v1.0"),
            submission(21, "alpha", 0.99, 0.005, kernel_id=4),
            submission(22, "beta", 0.97, 0.008, kernel_id=4),
            submission(23, "zeta", 0.60, 0.036, kernel_id=4),
            submission(24, "zeta labs", 0.30, 0.1, kernel_id=2),
        ]
        house.fetch(publish=False)
        sol.submissions += [submission(30, "epsilon", 0.81, 0.0198, day=5)]
        house.fetch(publish=False)
        sol.submissions += [
            submission(31, "delta", 0.85, 0.0170, day=6),
            submission(32, "beta", 0.56, 0.0420, day=6, kernel_id=2),
        ]
        sol.row(23, kernel_id=4)["is_disqualified"] = True
        house.fetch()
    return house


def answer(house, *arguments, keys, status=0):
    rows = house(*arguments, "--format", "json", status=status).json
    return [tuple(row[key] for key in keys.split()) for row in rows]


def test_standings_tally_each_stack_and_collection_apart(house):
    assert house.rows(
        "SELECT stack, collection, boards, firsts, mean_score FROM sol_standings "
        "WHERE implementation = 'alpha' ORDER BY ALL"
    ) == [("v1.0", "L1", 1, 1, 0.9), ("v1.1", "L1", 2, 1, 0.895), ("v1.1", "L2", 1, 0, 0.55)]
    out = house("standings").out
    assert out.splitlines()[2].split() == ["alpha", "1", "3", "0.7800", "1/2", "0.895", "0/1", "0.550"]
    assert out.index("Stack v1.1") < out.index("Stack v1.0")
    assert "not NVIDIA's collection board" in house("standings", "--format", "json").err


def test_standings_since_a_time_before_the_first_fetch_count_from_that_fetch(house):
    arguments = "standings", "--since", "7d", "--stack", "1.1", "--collection", "l1"
    lines = answer(house, *arguments, keys="implementation previous_boards boards previous_firsts firsts")
    assert {("alpha", 2, 2, 2, 1), ("delta", 0, 1, 0, 1), ("zeta", 1, 0, 0, 0)} <= set(lines)
    assert "(-1) 1" in house(*arguments).out and "from snapshot 1" in house(*arguments).err


def test_a_users_kernels_come_by_the_score_left_to_gain_and_then_those_not_entered(house):
    arguments = "standings", "--user", "BETA", "--since", "2"
    assert answer(house, *arguments, keys="label entered previous_rank rank gap") == [
        ("L1/007", True, 4, 5, 0.15),
        ("L1/062", True, 2, 2, 0.02),
        ("L2/007", True, None, 1, 0),
        ("L1/009", False, None, None, None),
    ]
    assert "beta on stack v1.1: entered 3 of 4 boards, first on 1" in house(*arguments).out


def test_against_a_rival_times_within_the_noise_are_a_tie(house):
    arguments = "standings", "--user", "alpha", "--vs", "beta"
    assert answer(house, *arguments, keys="stack wins losses ties ranked_behind only_user only_rival") == [
        ("v1.1", 2, 0, 1, 1, 0, 0),
        ("v1.0", 0, 0, 0, 0, 1, 1),
    ]
    assert answer(house, "standings", "--user", "beta", "--vs", "alpha", keys="wins losses")[0] == (0, 2)
    assert "new  tie" in house(*arguments, "--since", "1").out


def test_a_fall_that_changes_no_leader_is_reported_with_who_passed(house):
    done = house("changes", "--user", "gamma", "--since", "12h", "--exit-code", status=4)
    assert "L1/007 2 → 4 (NVIDIA B200, stack v1.1), passed by delta; epsilon" in done.out
    keys = "change label previous_rank rank passed_by"
    assert answer(house, "changes", "--user", "beta", "--exit-code", keys=keys, status=4) == [
        ("place_lost", "L1/007", 4, 5, ["delta"]),
        ("entered", "L2/007", None, 1, []),
    ]
    assert answer(house, "changes", "--user", "zeta", keys="detail") == [("3 → off the board",)]


def test_a_lead_taken_and_lost_within_the_period_is_a_loss_and_a_gain_exits_0(house):
    assert answer(house, "changes", "--user", "epsilon", "--since", "1", keys="detail") == [("1 → 2",)]
    assert "L1/007 entered at 1" in house("changes", "--user", "delta", "--exit-code").out
    assert (
        "No place of alpha changed" in house("changes", "--user", "alpha", "--since", "3", "--exit-code").err
    )


def test_what_the_first_fetch_found_was_not_entered_then(house):
    assert answer(house, "changes", "--user", "beta", "--since", "7d", keys="label detail") == [
        ("L1/007", "3 → 5"),
        ("L2/007", "entered at 1"),
    ]


def test_open_boards_come_first_and_an_older_stack_never_answers_for_them(house):
    assert answer(house, "target", keys="label stack is_open")[:2] == [
        ("L1/009", "v1.1", True),
        ("L2/007", "v1.1", False),
    ]
    assert answer(house, "target", "--user", "beta", keys="label gap") == [
        ("L1/009", None),
        ("L1/062", 0.02),
        ("L1/007", 0.15),
    ]
    board = house("target", "L1/009", "--user", "beta", "--format", "json").json
    assert (board["stack"], board["score_to_beat"], board["user"]["rank"]) == ("v1.1", None, None)
    assert "The v1.1 board is open" in house("target", "L1/009", "--user", "beta").err
    assert "stack v1.1" in house("target", "L1/009", "--gpu", "b200").out
    assert house("target", "L1/009 v1.0", "--format", "json").json["score_to_beat"] == 0.52


def test_an_entrant_who_is_not_on_a_board_is_not_taken_for_a_longer_name(house):
    def user(name):
        return house("target", "L2/007", "--user", name, "--format", "json").json["user"]

    assert (user("zeta")["rank"], user("zeta la")["name"]) == (None, "zeta labs")


def test_a_target_is_never_a_time_that_the_user_already_beats(house):
    done = house("target", "L1/062", "--user", "beta")
    out, err = done.out, done.err
    assert "capped at 1" in err and "1  alpha, 5 µs" in out and "must gain 0.0400 in all" in err
    assert "target latency" not in out + house("target", "L1/062").out and "to take the lead" not in out
    user = house("target", "L1/007", "--user", "gamma", "--format", "json").json["user"]
    # A score of 0.85 takes 17.06 µs here, and one of 0.79 takes 20.63 µs.
    assert user["target_latency_ns"] == pytest.approx(19_500 * 17.0588 / 20.6329, rel=1e-4)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("standings --vs beta", "needs --user"),
        ("standings --user beta --vs Beta", "another entrant"),
        ("standings --user eta", "matches 3 entrants"),
        ("standings --stack v9", "There are: v1.0, v1.1"),
        ("changes --user alhpa --exit-code", "No entrant is named 'alhpa'"),
        ("changes --exit-code", "needs --user"),
        ("target --trace mine", "needs a kernel"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(house, arguments, words):
    assert words in house(*arguments.split(), status=2).err


def test_python_gives_the_same_answers(house):
    with Warehouse(house.home.root) as warehouse:
        assert warehouse.standings(stack="v1.1")["firsts"].sum() == 3
        assert warehouse.standings(user="beta")["gap"][0] == 0.15
        assert warehouse.standings(user="alpha", vs="beta")["wins"][0] == 2
        assert warehouse.changes(user="gamma", since="7d")["passed_by"].to_list() == [["delta", "epsilon"]]
        assert warehouse.targets(user="beta")["label"].to_list() == ["L1/009", "L1/062", "L1/007"]
        assert warehouse.target("L1/009")["is_open"].to_list() == [True]
