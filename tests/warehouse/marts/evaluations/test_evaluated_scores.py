"""Scoring the kernels that `evaluate` judged."""

from hashlib import sha256

import pytest
from driver import House
from made_up import evaluation, write
from made_up_evaluations import candidate, claim, judged
from scipy.stats import beta, binomtest

from kernelhouse.warehouse import Warehouse


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    root = tmp_path_factory.mktemp("judged")
    house = House(root / "home")
    first = judged(
        candidate(1, 40.0, "gpt-s1", flags=["tf32"], claim=claim(True)),
        candidate(2, 9.0, "gpt-s1"),
        candidate(3, "invalid", "gpt-s1", claim=claim(True)),
        candidate(4, "compile_error", "gpt-s1"),
        candidate(5, "unjudged", "gpt-s1"),
        *(
            candidate(n, outcome, "gpt-s2")
            for n, outcome in enumerate([10.0, 2.0, 4.0, "wrong", "unjudged"], 1)
        ),
        candidate(80, "unjudged", "constant"),
        candidate(None, "wrong", "mine", level=None, file="a.py"),
        candidate(None, 3.0, "mine", level=None, file="b.py", sample_id=1, flags=["16_bit"]),
    )
    again = judged(candidate(2, 0.5, "gpt-s1"), id="again", started_at="2026-09-02T10:00:00+00:00")
    loose = judged(candidate(1, 2.0, "gpt-loose"), id="loose", atol=0.1)
    small = judged(
        *(candidate(7, 2.0, "small", level=level, file=f"{level}.py") for level in (1, 2)),
        candidate(None, 2.0, "small", level=None, file="a.py"),
        id="small",
        level_sizes={"1": 4, "2": 88},
    )
    later = judged(
        candidate(None, "wrong", "small", level=None, file="b.py"),
        candidate(7, 4.0, "small", file="1.py", source="", source_digest=f"sha256:{sha256().hexdigest()}"),
        id="later",
        level_sizes={"1": 5},
        started_at="2026-09-02T10:00:00+00:00",
    )
    for file in (again, first, loose, small, later):
        house.stage(write(root / f"{file['campaign']['id']}.json", file))
    house.stage(
        write(root / "gpt-s2/eval_results.json", evaluation(2.0)), level=1, host="lab", precision="fp32"
    )
    house.publish()
    return house


def test_it_needs_no_baseline_and_takes_each_samples_newest_verdict(home):
    [row] = home("score", "gpt-s1", "--format", "json").json
    assert (row["problems"], row["missing"], row["why_no_speedup"]) == (100, 96, None)
    assert [row[name] for name in ("compile_rate", "fast_0", "fast_1")] == [0.03, 0.02, 0.01]
    assert (row["suspects"], row["trusted_fast_2"]) == (0, 0.01)
    assert (row["fast_0_low"], row["fast_0_high"]) == pytest.approx(binomtest(2, 100).proportion_ci())
    assert (row["pass_at_1_low"], row["pass_at_1_high"]) == pytest.approx(binomtest(2, 4).proportion_ci())
    assert home.one("SELECT fast_0, source FROM kernelbench_scores WHERE name = 'gpt-s1'") == (
        0.02,
        "evaluate-local",
    )


def test_an_unjudged_sample_is_neither_right_nor_wrong(home):
    done = home("score", "gpt-s1", "--evaluated-only", "--format", "json")
    assert [done.json[0][name] for name in ("problems", "fast_0", "unjudged_problems")] == [4, 0.5, [5]]
    assert "problem 5 are unjudged" in done.err
    assert "Every sample of constant is unjudged" in home("score", "constant", status=2).err


def test_it_names_the_flags_of_the_scored_samples_and_the_claims_that_held(home):
    notes = home("score", "gpt-s1").err
    assert "problem 1 are flagged tf32" in notes
    assert "1 of the 2 claims" in notes and "not correct here: problem 3" in notes
    assert "16_bit" not in home("score", "mine").err
    [row] = home("score", "mine", "--best-of", 2, "--format", "json").json
    assert [row[name] for name in ("level", "problems", "fast_2", "pass_at_2", "flags")] == [
        0,
        1,
        1,
        1,
        ["16_bit"],
    ]


def test_a_level_has_the_size_that_its_newest_campaign_saw_and_overall_leaves_out_level_0(home):
    rows = home("score", "small", "--metric", "fast_1", "--format", "json").json
    assert [(row["level"], row["problems"]) for row in rows] == [(0, 1), (1, 5), (2, 88), (None, 93)]


def test_another_file_is_another_sample_and_replaced_code_is_remarked_on(home):
    done = home("score", "small", "--format", "json")
    own, first, _ = done.json
    assert [own[name] for name in ("samples", "fast_1", "pass_at_1")] == [2, 1, 0.5]
    assert (first["samples"], first["geomean_speedup"]) == (1, pytest.approx(4))
    assert "small (level 1): other code was evaluated under this name for problem 7" in done.err
    assert done.err.count("other code") == 1


def test_its_remarks_name_a_users_reference_and_advise_no_other_baseline(home):
    assert "problem my_op.py are flagged 16_bit" in home("score", "mine", "--best-of", 2).err
    notes = home("score", "gpt-s1", "--baseline", "compile").err
    assert "eager mode only" in notes and "rerun" not in notes


def test_only_evaluations_of_one_method_are_paired(home):
    with Warehouse(home.home.root) as warehouse:
        duels = warehouse.duels("gpt-*").to_dicts()
        assert len(warehouse.score()) == 8
    done = home("score", "gpt-s2")
    assert all(
        label in text
        for label in ("gpt-s2 (evaluated)", "gpt-s2 (imported)")
        for text in (done.out, done.err)
    )
    assert "gpt-s2 and gpt-s2" not in done.err and "are not paired" in done.err
    [paired] = [duel for duel in duels if not duel["why_not"]]
    assert [paired[key] for key in ("a", "b", "wins", "losses", "ties")] == ["gpt-s1", "gpt-s2", 1, 2, 1]
    assert all("method" in duel["why_not"] for duel in duels if duel is not paired)


def test_pooled_seeds_give_their_mean_and_do_not_multiply_the_problems(home, tmp_path):
    assert "cannot be pooled: they differ in method" in home("score", "--pool", "gpt-s*", status=2).err
    house = House(tmp_path / "home")
    house.load(home.home.root.parent / "first.json")
    options = ("--pool", "gpt-*", "--metric", "fast_1,pass@2,pass@3,geomean", "--evaluated-only")
    fast, two, three, geomean = house("score", "gpt-*", *options, "--format", "json").json
    assert (fast["model"], fast["seeds"], fast["value"]) == ("gpt-*", 2, 5 / 8)
    assert (fast["low"], fast["high"]) == pytest.approx(
        (beta.ppf(0.025, 2.5, 2.5), beta.ppf(0.975, 3.5, 1.5))
    )
    assert (two["value"], three["value"]) == (3 / 4, None)
    assert geomean["value"] == pytest.approx((20 * 18**0.5 * 4) ** (1 / 3))
    assert "gpt-* is the mean of 2 seeds" in " ".join(house("score", *options).out.split())
