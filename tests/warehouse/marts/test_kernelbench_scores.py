"""Scoring users' evaluations. One home holds every case, each on a host of its own."""

import json

import pytest
from driver import House
from made_up import Repository, baseline, evaluation, problem, sample, write

from kernelhouse.warehouse import InputError, Warehouse
from kernelhouse.warehouse.queries.imports import import_notes
from kernelhouse.warehouse.storage.database import Database

EAGER, COMPILED = "baseline_time_torch.json", "baseline_time_torch_compile_inductor_default.json"
H100, A10 = "NVIDIA H100 PCIe", "NVIDIA A10"
MISMATCHES = {
    "precision (fp32 against bf16)": ({"precision": "bfloat16"}, H100),
    "precision (fp32 against undeclared)": ({}, H100),
    "host (differs-2 against other)": ({"precision": "FP32", "host": "other"}, "NVIDIA T4"),
    "revision (undeclared against v1)": ({"precision": "float32", "revision": "v1"}, H100),
    f"GPU (NVIDIA L4 against {A10})": ({"precision": "fp32"}, A10),
}


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    root = tmp_path_factory.mktemp("scores")
    house = House(root / "home")

    def add(name, results, baseline_ms=(), file="eval_results.json", **options):
        if baseline_ms:
            house.stage(write(root / name / EAGER, baseline(*baseline_ms)), **options)
        return house.stage(write(root / name / file, results), level=1, **options)

    # Speed-ups of 4 and 0.5, an incorrect kernel, and 97 problems with no evaluation.
    usual = evaluation(2.0, 2.0, None)
    add("my-run", dict(reversed(usual.items())), (8.0, 1.0, 1.0, 1.0))
    house.stage(write(root / "my-run" / COMPILED, baseline(3.0, 4.0, 1.0, None)))
    add("a_&_b", evaluation(3.0, 1.92, 5.0, 1.0), host="my-run")
    add("stray", evaluation(1.0, 1.0, None) | {"2": [sample(0.1, gpu=A10)]}, host="my-run")
    add("elsewhere", usual)

    records = {key: record for key, [record] in usual.items()}
    flat = [r | {"task_id": f"level_1_problem_{n}", "solution_id": "x_sample_0"} for n, r in records.items()]
    for number, form in enumerate((usual, records, flat)):
        add("forms", form, file=f"{number}.json")

    for number, (options, gpu) in enumerate(MISMATCHES.values()):
        folder, own_gpu = root / f"differs-{number}", "NVIDIA L4" if gpu == A10 else gpu
        house.stage(write(folder / EAGER, baseline(8.0, gpu=gpu)), **options)
        add(folder.name, {"1": [sample(1.0, gpu=own_gpu)]}, precision="fp32")

    several = [sample(None, 0), sample(4.0, 1), sample(1.0, 2)]
    add("several", {"1": several, "2": [sample(None, n, compiled=False) for n in range(3)]}, (8.0, 1.0))
    add("partial", evaluation(*[1.0] * 24, *[None] * 16), (2.0,) * 100)
    add("honest", evaluation(600.0, 1.0, None, 1.0), host="unflagged")
    flagged_failure = {"3": [sample(None, excessive_speedup=True)]}
    add("unflagged", evaluation(1.0, 1.0) | flagged_failure, (665.0, 10.0, 1.0))
    odd = {"1": [sample(1.0, gpu=A10)], "2": [sample(1.0, 1)], "3": [sample(1.0)], "4": [{"compiled": "?"}]}
    add("odd", odd, (8.0, 1.0, 1.0))
    add("never-ran", {"1": [sample(None, gpu=None, compiled=False)]}, (1.0,))
    house.stage(write(root / "nulls" / EAGER, baseline(None, None)))

    add("again", usual, (8.0, 1.0))
    add("again", evaluation(2.0, 0.25, None))
    for name in ("sharded", "replaced", "restored"):
        add(name, usual)
        add(name, {"4": [sample(0.5)]}, file="shard.json")
    for name in ("replaced", "restored"):
        add(name, evaluation(1.0), file="other.json")
    add("restored", usual)
    for precision, runtime in (("fp32", 2.0), ("bf16", 1.0)):
        add("m", evaluation(runtime, None), precision=precision)

    repository = Repository(root / "repo")
    files = {f"KernelBench/level1/{n}_Problem.py": problem(64) for n in (1, 2, 3)}
    files["KernelBench/level1/40_Square_matrix_multiplication_.py"] = problem(8192)
    repository.commit("2025-01-01", files | {f"results/timing/box/{EAGER}": baseline(9.0, 9.0, 3.0)})
    head = repository.commit("2025-02-01", {"KernelBench/level1/2_Problem.py": problem(8)})
    house.set(kernelbench_repo=repository.path).fetch("kernelbench", publish=False)
    doubtful = evaluation(1.0, 1.0, 2.0) | {"1": [sample(1.0, excessive_speedup=True)], "40": [sample(0.004)]}
    add("doubtful", doubtful, host="box", revision=head[:8], precision="fp32")

    write(root / "replaced" / "run_config.json", {"command": "x"})
    (root / "replaced" / "eval_results.json").unlink()
    house.last_import = house("import", root / "replaced", "--level", 1)
    return house


def score(house, *arguments):
    return house("score", *arguments, "--format", "json").json


def pick(row, names):
    return tuple(row[name] for name in names.split())


def test_scores_pair_by_problem_id_against_eager_compiled_and_the_better_of_the_two(house):
    columns = "baseline problems missing fast_0 fast_1 fast_2 geomean_speedup findings"
    view = house.rows(f"SELECT {', '.join(columns.split())} FROM kernelbench_scores WHERE name = 'my-run'")
    expected = [
        ("torch-eager", 100, 97, 0.02, 0.01, 0.01, pytest.approx(2**0.5), ["precision_unknown"]),
        ("torch-compile-inductor", 100, 97, 0.02, 0.02, 0, pytest.approx(3**0.5), ["precision_unknown"]),
        ("best", 100, 97, 0.02, 0.01, 0, pytest.approx(0.75**0.5), ["precision_unknown"]),
    ]
    assert [pick(row, columns) for row in score(house, "my-run")] == expected == sorted(view, reverse=True)
    assert [row["baseline"] for row in score(house, "my-run", "--baseline", "compile")] == [expected[1][0]]
    assert "torch-eager" in house("score", "--baseline", "egaer", status=2).err


def test_a_row_has_one_denominator_and_says_what_is_missing(house):
    [row] = score(house, "partial")
    assert pick(row, "problems missing compile_rate correct_rate fast_0") == (100, 60, 0.4, 0.24, 0.24)
    rates = "SELECT compile_rate, correct_rate, missing FROM kernelbench_evaluations WHERE name = 'partial'"
    assert house.one(rates) == (0.4, 0.24, 60)
    latex = house("score", "partial", "--format", "latex").out
    assert r"partial & 1 & torch-eager & 100 & 60 & 0.40 & 0.24 & 0.24 & 0.24 & 0.00 & 2.00 \\" in latex
    assert "Sample 0, over all of the level's problems" in latex
    assert "taken to have 100 problems" in house("score", "partial").err
    [row] = score(house, "partial", "--evaluated-only")
    assert pick(row, "problems missing correct_rate fast_0") == (40, 60, 0.6, 0.6)
    assert pick(score(house, "never-ran")[0], "baseline fast_0") == ("torch-eager", 0)


def test_a_row_has_one_sample_rule_and_pass_at_k_stands_apart(house):
    pass_at = house.column("SELECT pass_at_k FROM kernelbench_pass_at_k WHERE name = 'several' ORDER BY k")
    assert pass_at == pytest.approx([1 / 3, 1 / 2, 1 / 2])
    rows = [score(house, "several", "-k", k, "--p", "1.5,3")[0] for k in (1, 2, 3)]
    assert [pick(row, "best_of compile_rate correct_rate fast_1.5 fast_3") for row in rows] == [
        (1, 0.01, 0, 0, 0),
        (2, 0.01, 0.01, 0.01, 0),
        (3, 0.01, 0.01, 0.01, 0.01),
    ]
    scores, pass_at_k = house("score", "several", "-k", 2, "--format", "latex").out.split("\n\n")
    assert "Best of 2 (samples 0 to 1)" in scores and "pass@" not in scores
    assert r"several & 1 & 2 & 6 & 0.33 & 0.50 \\" in pass_at_k


def test_the_three_forms_of_an_evaluation_are_the_same_runs_and_the_users_own(house):
    assert house.one("SELECT count(*), bool_and(users_own) FROM runs WHERE external_id ^@ 'forms/'") == (
        3,
        True,
    )


@pytest.mark.parametrize(("number", "why"), list(enumerate(MISMATCHES)))
def test_a_baseline_that_differs_in_a_facet_gives_no_score_and_is_named(house, number, why):
    done = house("score", f"differs-{number}", "--format", "json")
    assert pick(done.json[0], "correct_rate fast_0") == (0.01, None) and f"differs in {why}." in done.err


def test_the_threshold_of_10_is_ours_and_only_correct_samples_are_suspect(house):
    done = house("score", "unflagged", "--format", "json")
    assert pick(done.json[0], "suspects suspect_problems fast_2 trusted_fast_2") == (1, [1], 0.02, 0.01)
    assert (
        done.json[0]["trusted_geomean_speedup"] == pytest.approx(10)
        and "of problem 1 are suspect" in done.err
    )


def test_a_declared_revision_gives_the_level_its_size_the_problems_and_more_doubts(house):
    suspects = house.column(
        "SELECT suspect FROM kernelbench_speedups WHERE name = 'doubtful' ORDER BY problem_id"
    )
    assert suspects == ["excessive_speedup", "stale_problem", None]
    columns = "problems, suspects, fast_2, trusted_fast_2, trusted_geomean_speedup, findings"
    assert house.one(f"SELECT {columns} FROM kernelbench_scores WHERE name = 'doubtful'") == (
        (4, 3, 0.5, 0, pytest.approx(1.5), [])
    )
    done = house("score", "doubtful")
    assert (
        "without 3 suspect" in done.out
        and "problem 40 are suspect, as they are faster than the GPU" in done.err
    )
    assert house.one("SELECT tflops FROM runs WHERE latency_ns = 4000") == pytest.approx(2 * 8192**3 / 4e6)
    keys = "SELECT problem_key FROM runs WHERE benchmark = 'level1/3_Problem.py' AND external_id ^@ 'box/'"
    assert len(house.column(keys)) == 2 and len(set(house.column(keys))) == 1


def test_evaluations_pair_if_they_share_their_facets_and_never_decide_inside_the_noise(house):
    mine, theirs = score(house, "my-run", "a_&_b", "--baseline", "eager")
    # On problem 2, 1.92 ms against 2 ms is outside both intervals, but inside the 5%.
    assert (*pick(mine, "wins losses ties"), theirs["wins"]) == (1, 2, 1, 2)
    assert pick(mine, "win_share_low win_share_high") == pytest.approx((0.0084, 0.9057), abs=1e-4)
    assert (
        r"a\_\&\_b & 1 & torch-eager & 100 & 96" in house("score", "my-run", "a_&_b", "--format", "latex").out
    )
    assert r"| a\_\&\_b | 1 |" in house("score", "a_&_b", "--format", "markdown").out
    assert "they differ in host (my-run against elsewhere)." in house("score", "my-run", "elsewhere").err


def test_a_pair_says_which_wins_are_suspect_and_can_leave_out_the_missing(house):
    columns = "wins losses ties suspect_wins suspect_losses"
    mine, theirs = score(house, "unflagged", "honest")
    assert (pick(mine, columns), pick(theirs, columns)) == ((1, 1, 2, 1, 0), (1, 1, 2, 0, 1))
    assert "suspect wins" in house("score", "unflagged", "honest").out
    assert pick(score(house, "unflagged", "honest", "--evaluated-only")[0], columns) == (1, 0, 2, 1, 0)


def test_one_host_is_advised_only_where_it_would_pair_them(house):
    assert "the same --host" in house("score", "my-run", "elsewhere").err
    assert "the same --host" not in house("score", "my-run", "differs-4").err
    assert "repeat it with --host" not in house.last_import.out
    with Database(house.home) as db:
        assert "repeat it with --host" in str(import_notes(db, ["my-run", "elsewhere"]))
        assert "repeat it with --host" not in str(import_notes(db, ["my-run", "stray"]))


def test_python_scores_and_pairs_any_number_and_a_stray_gpu_leaves_one_problem_undecided(house):
    with Warehouse(house.home.root) as warehouse:
        assert warehouse.score("partial", p=[1.5]).to_dicts() == score(house, "partial", "--p", 1.5)
        duel = warehouse.duel("stray", "my-run").select("wins", "losses", "ties", "undecided")
        assert duel.rows() == [(1, 0, 1, 1)]
        pairs = warehouse.duels("my-*", "a_*", "stray").select("a", "b", "why_not").rows()
        assert pairs == [("my-run", "a_&_b", None), ("my-run", "stray", None), ("a_&_b", "stray", None)]
        with pytest.raises(InputError, match="No evaluation is named 'z\\*'"):
            warehouse.score("z*")
    rivals = score(house, "my-*", "a_*", "stray")[0]["pairs"]
    assert [pair["against"] for pair in rivals] == ["a_&_b", "stray"]


def test_files_of_one_name_are_shards_or_else_the_newest_is_scored_whole(house):
    samples = [row["samples"] for row in score(house, "sharded", "replaced", "restored", "--no-pairs")]
    assert samples == [4, 2, 4]
    assert score(house, "again")[0]["geomean_speedup"] == pytest.approx(4)
    assert all(
        text in house.last_import.out for text in ("no longer scored", "run_config.json", "score replaced")
    )


def test_one_model_at_two_precisions_keeps_each_ones_failures(house):
    assert [pick(row, "samples correct") for row in score(house, "m")] == [(2, 1), (2, 1)]
    assert "m (bf16)" in house("score", "m").out and "m (bf16)" in house("score", "m", "--by-level").out


def test_a_table_of_models_says_if_they_were_not_measured_the_same_way(house):
    def caption(*names):
        return house("score", *names, "--by-level", "--no-pairs", "--format", "markdown").out

    assert "measured the same way: they differ in host, precision, GPU." in caption("my-run", "differs-4")
    assert "the same way" not in caption("my-run", "stray")


def test_score_says_what_it_could_not_pair_or_read(house):
    done = house("score", "odd", "--format", "json")
    assert done.json[0]["unpaired"] == 2 and "failures against torch-eager on problem 1," in done.err
    assert "no sample is numbered below 1 in 1 of" in done.err and "are in no rate (1)" in done.err
    assert "numbered below" not in house("score", "odd", "--best-of", 2).err


def test_a_baseline_of_nulls_loads_ranks_nothing_and_warns(house):
    assert "ranks nothing" in json.dumps(house.column("SELECT detail FROM notices"))
    counts = [
        house.one(f"SELECT count(*) FROM {v} WHERE external_id ^@ 'nulls/'") for v in ("runs", "leaderboard")
    ]
    assert counts == [2, 0]


def test_an_export_of_an_evaluation_scores_the_same_against_the_repository(house, tmp_path):
    with Warehouse(house.home.root) as warehouse:
        warehouse.export(tmp_path, names=["doubtful"])
        with Warehouse(tmp_path) as exported:
            assert exported.score().to_dicts() == warehouse.score("doubtful").to_dicts()
