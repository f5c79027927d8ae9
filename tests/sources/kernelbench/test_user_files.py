import json

import pytest
from made_up import Repository, baseline, evaluation, problem, sample, write

SCORES = (
    "SELECT baseline, problems, fast_0, fast_1, fast_2, round(geomean_speedup, 6) "
    "FROM kernelbench_scores ORDER BY ALL"
)


@pytest.fixture
def folder(tmp_path):
    """Speed-ups of 4 and 0.5, an incorrect kernel, and a problem with no evaluation."""
    write(tmp_path / "my-run" / "baseline_time_torch.json", baseline(8.0, 1.0, 1.0, 1.0))
    write(tmp_path / "my-run" / "eval_results.json", dict(reversed(evaluation(2.0, 2.0, None).items())))
    return tmp_path / "my-run"


def test_scores_pair_by_problem_id_and_count_a_missing_evaluation_as_a_failure(house, folder):
    write(folder / "run_config.json", {"command": "x"})
    done = house("import", folder, "--level", 1)
    assert "run_config.json" in done.out and "score my-run" in done.out
    assert house.rows(SCORES) == [("torch-eager", 4, 0.5, 0.25, 0.25, 1.414214)]
    assert house.one("SELECT findings FROM kernelbench_scores") == ["precision_unknown"]


@pytest.mark.parametrize("form", ["old", "flat"])
def test_the_three_forms_of_an_evaluation_are_the_same_runs(house, folder, form):
    house("import", folder, "--level", 1)
    digests = house.column("SELECT run_digest FROM runs ORDER BY ALL")
    records = {key: record for key, [record] in evaluation(2.0, 2.0, None).items()}
    flat = [
        {**r, "sample_id": None, "task_id": f"level_1_problem_{key}", "solution_id": "x_sample_0"}
        for key, r in records.items()
    ]
    other = write(folder / "other.json", records if form == "old" else flat)
    house("import", other, *(["--level", 1] if form == "old" else []))
    assert house.column("SELECT run_digest FROM runs ORDER BY ALL") == digests


def test_an_evaluation_needs_its_level_and_then_nothing_is_imported(house, folder):
    assert "--level" in house("import", folder, status=2).err
    assert not list(house.home.archive.glob("snapshots/*"))


def test_scores_are_against_eager_compiled_and_the_better_of_the_two(house, folder):
    write(folder / "baseline_time_torch_compile_inductor_default.json", baseline(3.0, 4.0, 1.0, None))
    house("import", folder, "--level", 1)
    assert house.rows(SCORES) == [
        ("best", 4, 0.5, 0.25, 0, 0.866025),
        ("torch-compile-inductor", 4, 0.5, 0.5, 0, 1.732051),
        ("torch-eager", 4, 0.5, 0.25, 0.25, 1.414214),
    ]


@pytest.mark.parametrize(
    ("options", "gpu", "why"),
    [
        (["--precision", "bfloat16"], "NVIDIA H100 PCIe", "precision (fp32 against bf16)"),
        ([], "NVIDIA H100 PCIe", "precision (fp32 against undeclared)"),
        (["--precision", "FP32", "--host", "other"], "NVIDIA H100 PCIe", "host (my-run against other)"),
        (
            ["--precision", "float32", "--revision", "v1"],
            "NVIDIA H100 PCIe",
            "revision (undeclared against v1)",
        ),
        (["--precision", "fp32"], "NVIDIA A10", "GPU (NVIDIA H100 PCIe against NVIDIA A10)"),
    ],
)
def test_a_baseline_that_differs_in_a_facet_gives_no_score_and_is_named(house, folder, options, gpu, why):
    house("import", write(folder / "baseline_time_torch.json", baseline(8.0, 1.0, gpu=gpu)), *options)
    house("import", folder / "eval_results.json", "--level", 1, "--precision", "fp32")
    assert house.rows(SCORES) == []
    done = house("score", "my-run", "--format", "json")
    assert done.json[0]["correct_rate"] == pytest.approx(2 / 3) and f"differs in {why}." in done.err


def test_suspect_rows_are_counted_and_scored_both_ways(house, tmp_path):
    repository = Repository(tmp_path / "repo")
    files = {f"KernelBench/level1/{n}_Problem.py": problem(64) for n in (1, 2, 3)}
    repository.commit(
        "2025-01-01", files | {"results/timing/box/baseline_time_torch.json": baseline(9.0, 9.0, 3.0)}
    )
    head = repository.commit("2025-02-01", {"KernelBench/level1/2_Problem.py": problem(8)})
    house.set(kernelbench_repo=repository.path).fetch("kernelbench", publish=False)
    results = evaluation(1.0, 1.0, 2.0) | {"1": [sample(1.0, excessive_speedup=True)]}
    house(
        "import",
        write(tmp_path / "mine" / "e.json", results),
        "--level",
        1,
        "--host",
        "box",
        "--revision",
        head[:8],
    )

    assert house.column("SELECT suspect FROM kernelbench_speedups ORDER BY problem_id") == [
        "excessive_speedup",
        "stale_problem",
        None,
    ]
    assert house.one(
        "SELECT suspects, fast_2, trusted_fast_2, trusted_geomean_speedup FROM kernelbench_scores"
    ) == pytest.approx((2, 2 / 3, 0, 1.5))
    assert "without 2 suspect" in house("score").out
    assert (
        house.one(
            "SELECT count(shapes) FROM runs JOIN problems USING (problem_key) "
            "WHERE implementation LIKE 'mine/%'"
        )
        == 3
    )


def test_pass_at_k_and_the_best_of_k(house, folder):
    results = {
        "1": [sample(None, 0), sample(4.0, 1), sample(1.0, 2)],
        "2": [sample(None, n, compiled=False) for n in range(3)],
    }
    write(folder / "eval_results.json", results)
    house("import", folder, "--level", 1)
    assert house.column("SELECT pass_at_k FROM kernelbench_pass_at_k ORDER BY k") == pytest.approx(
        [1 / 3, 1 / 2, 1 / 2]
    )
    scored = [house("score", "-k", k, "--p", "1.5,3", "--format", "json").json[0] for k in (1, 2, 3)]
    assert [(row["fast_1.5"], row["fast_3"], row["compile_rate"]) for row in scored] == [
        (0, 0, 0.5),
        (0.25, 0, 0.5),
        (0.25, 0.25, 0.5),
    ]


def test_two_evaluations_are_paired_only_if_they_share_their_facets(house, folder):
    house("import", folder, "--level", 1)
    rival = write(folder.parent / "a_&_b" / "eval_results.json", evaluation(3.0, 2.0, 5.0, 1.0))
    house("import", rival, "--level", 1, "--host", "my-run")
    mine, theirs = house("score", "my-run", "a_&_b", "--format", "json").json
    assert (mine["wins"], mine["losses"], mine["ties"], theirs["wins"]) == (1, 2, 1, 2)
    assert (mine["win_share_low"], mine["win_share_high"]) == pytest.approx((0.0084, 0.9057), abs=1e-4)
    assert (
        r"a\_\&\_b & 1 & torch-eager & 4 & 1.00" in house("score", "my-run", "a_&_b", "--format", "latex").out
    )
    assert r"| a\_\&\_b | 1 |" in house("score", "a_&_b", "--format", "markdown").out

    house("import", rival, "--level", 1, "--name", "elsewhere")
    assert "they differ in host" in house("score", "my-run", "elsewhere").err


def test_a_rerun_evaluation_replaces_its_samples_in_the_score(house, folder):
    house("import", folder, "--level", 1)
    house("import", write(folder / "eval_results.json", evaluation(2.0, 0.25, None)), "--level", 1)
    assert house.rows(SCORES) == [("torch-eager", 4, 0.5, 0.5, 0.5, 4.0)]


def test_bad_times_and_repeated_keys_are_rejects_with_their_place(house, tmp_path):
    records = {"1": [sample(1.0)], "2": [sample(1.0), sample(2.0)], "9": [sample(1.0)]}
    records |= {
        str(n): [sample(1.0) | {"runtime": bad}]
        for n, bad in enumerate((0, -3, float("nan"), float("inf")), 3)
    }
    text = json.dumps(records)[:-1] + ', "9": []}'
    house("import", write(tmp_path / "e.json", text.encode()), "--level", 1)
    assert house.one("SELECT count(*) FROM runs") == 2
    places = house.column("SELECT regexp_extract(locator, 'problem .*') FROM rejects ORDER BY ALL")
    assert places == ["problem 2, record 1", *(f"problem {n}, record 0" for n in (3, 4, 5, 6, 9))]


def test_a_baseline_of_nulls_loads_ranks_nothing_and_warns(house, tmp_path):
    assert "ranks nothing" in house("import", write(tmp_path / "b.json", baseline(None, None))).err
    assert house.one("SELECT count(*), (SELECT count(*) FROM leaderboard) FROM runs") == (2, 0)


def test_files_of_one_name_are_shards_or_else_the_newest_is_scored_whole(house, folder):
    house("import", folder, "--level", 1)
    house(
        "import",
        write(folder.parent / "shard.json", {"4": [sample(0.5)]}),
        "--level",
        1,
        "--name",
        "my-run",
        "--host",
        "my-run",
    )
    assert house.one("SELECT samples FROM kernelbench_evaluations") == 4
    other = write(folder.parent / "elsewhere" / "my-run" / "eval_results.json", evaluation(1.0))
    assert "no longer scored" in house("import", other, "--level", 1).out
    assert house.one("SELECT samples FROM kernelbench_evaluations") == 2
    house("import", folder, "--level", 1)
    assert house.one("SELECT samples FROM kernelbench_evaluations") == 4


def test_one_model_at_two_precisions_keeps_each_ones_failures(house, tmp_path):
    for precision, runtime in (("fp32", 2.0), ("bf16", 1.0)):
        house(
            "import",
            write(tmp_path / "e.json", evaluation(runtime, None)),
            "--level",
            1,
            "--name",
            "m",
            "--precision",
            precision,
        )
    assert house.column("SELECT correct_rate FROM kernelbench_evaluations") == [0.5, 0.5]
    assert "m (bf16)" in house("score").out


def test_score_says_what_it_could_not_pair_or_read(house, folder):
    results = {
        "1": [sample(1.0, gpu="NVIDIA A10")],
        "2": [sample(1.0, 1)],
        "3": [sample(1.0)],
        "4": [{"compiled": "?"}],
    }
    write(folder / "eval_results.json", results)
    house("import", folder, "--level", 1)
    notes = house("score").err
    assert "2 correct problems count as failures" in notes and "1 unreadable records" in notes
