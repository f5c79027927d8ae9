"""Finding candidates, and their author's claims."""

import json

import pytest

from kernelhouse.kernels.evaluate.candidates import find

CLAIM = {"compiled": True, "correctness": True, "runtime": 1.5, "metadata": {"hardware": "Made-up GPU"}}


def run_folder(folder, *ids):
    folder.mkdir(parents=True)
    for level, problem, sample in ids:
        (folder / f"level_{level}_problem_{problem}_sample_{sample}_kernel.py").write_text("ModelNew = None")
    return folder


def described(candidates):
    return [(c.name, c.problem, c.sample) for c in candidates]


def test_folders_give_names_problems_and_samples(tmp_path):
    one = run_folder(tmp_path / "one", (2, 3, 0), (1, 10, 1), (1, 9, 0))
    two = run_folder(tmp_path / "two", (1, 9, 0))
    found = find([tmp_path], None, None, None)
    assert described(found) == [
        ("one", (1, 9), 0),
        ("two", (1, 9), 0),
        ("one", (1, 10), 1),
        ("one", (2, 3), 0),
    ]
    assert found[1].file == "two/level_1_problem_9_sample_0_kernel.py"
    assert described(find([one, two], (1, 9), None, "both")) == [("both", (1, 9), 0), ("both", (1, 9), 1)]


def test_runs_in_folders_of_one_name_stay_apart_and_a_level_names_no_run(tmp_path):
    for folder in ("gpt/level1", "rival/level1", "a/out", "b/out", "level_1/small"):
        run_folder(tmp_path / folder, (1, 1, 0))
    run_folder(tmp_path / "level_2/small", (2, 1, 0))
    found = find([tmp_path], None, None, None)
    assert [c.name for c in found] == ["a/out", "b/out", "gpt", "rival", "small", "small"]
    assert {c.sample for c in found} == {0}


def test_a_label_holds_no_more_of_the_path_than_it_must(tmp_path):
    folders = [run_folder(tmp_path / path, (1, 1, 0)) for path in ("home/someone/one", "data/two")]
    assert [c.file.split("/")[:-1] for c in find(folders, None, None, None)] == [["one"], ["two"]]


def test_a_file_without_the_class_is_a_sample_that_is_not_executed(tmp_path):
    for name, text in {"a": "ModelNew = None", "b": "print(1)", "op": "Model", "__init__": ""}.items():
        (tmp_path / f"{name}.py").write_text(text)
    reference = tmp_path / ".." / tmp_path.name / "op.py"
    for paths in ([tmp_path], sorted(tmp_path.glob("[a-z]*.py"))):
        found = find(paths, None, reference, None)
        assert [(c.file, c.code) for c in found] == [("a.py", "ModelNew = None"), ("b.py", "")]
    (tmp_path / "b.py").unlink()
    assert described(find([tmp_path], None, reference, None)) == [(tmp_path.name, None, 0)]


def test_what_a_folder_search_passes_over_is_named(tmp_path):
    folder, remarks = run_folder(tmp_path / "run", (1, 1, 0), (1, 2, 0)), []
    (folder / "level_1_problem_3_kernel.py").write_text("ModelNew = None")
    (folder / "more").symlink_to(run_folder(tmp_path / "elsewhere", (1, 4, 0)))
    assert len(find([folder], (1, 1), None, None, remarks.append)) == 1
    assert remarks == [
        f"Passed over in {folder}: level_1_problem_3_kernel.py, more. To evaluate one, name it."
    ]


def test_a_file_is_read_as_python_reads_it(tmp_path):
    (tmp_path / "kernel.py").write_bytes(b"\xef\xbb\xbfa = 1\r\n")
    (tmp_path / "mine.py").symlink_to("kernel.py")
    (found,) = find([tmp_path / "mine.py"], (1, 19), None, None)
    assert (found.file, found.name, found.source) == ("mine.py", "mine", "a = 1\n")


WRONG = CLAIM | {"correctness": False}


@pytest.mark.parametrize(
    "content",
    [
        {"7": [CLAIM, WRONG]},
        {"7": [WRONG | {"sample_id": 1}, CLAIM | {"sample_id": 0}]},
        {"level2": {"7": [CLAIM, CLAIM | {"compiled": False}]}, "summary": {"correctness": 0.5}},
        {"1": {"7": {"0": WRONG}}, "2": {"7": {"1": WRONG, "0": CLAIM}}},
        {"problem_7": {"sample_1": WRONG, "sample_0": CLAIM}},
        [one | {"task_id": "level_2_problem_7", "solution_id": "gpt-4"} for one in (CLAIM, WRONG)],
        "\n".join(json.dumps(one | {"problem_id": 7, "level": 2}) for one in (CLAIM, WRONG)),
    ],
)
def test_claims_in_each_layout(tmp_path, content):
    folder, remarks = run_folder(tmp_path / "run", (2, 7, 0), (2, 7, 1), (2, 8, 0)), []
    (folder / "eval_results.json").write_text(content if isinstance(content, str) else json.dumps(content))
    first, second, other = find([folder], None, None, None, remarks.append)
    assert first.claim.items() >= {"correct": True, "time_ns": 1_500_000, "hardware": "Made-up GPU"}.items()
    assert (second.claim["correct"], other.claim, remarks) == (False, None, [])


@pytest.mark.parametrize("text", [json.dumps({"7": CLAIM}), "{", "3"])
def test_a_claim_that_could_be_of_either_level_or_is_unreadable_is_left_out_with_a_remark(tmp_path, text):
    folder, remarks = run_folder(tmp_path / "run", (1, 7, 0), (2, 7, 0)), []
    (folder / "eval_results.json").write_text(text)
    assert [candidate.claim for candidate in find([folder], None, None, None, remarks.append)] == [None, None]
    assert len(remarks) == 1 and "eval_results.json" in remarks[0]
