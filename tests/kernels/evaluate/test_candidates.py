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


def test_a_file_is_read_as_python_reads_it(tmp_path):
    (tmp_path / "kernel.py").write_bytes(b"\xef\xbb\xbfa = 1\r\n")
    (tmp_path / "mine.py").symlink_to("kernel.py")
    (found,) = find([tmp_path / "mine.py"], (1, 19), None, None)
    assert (found.file, found.name, found.source) == ("mine.py", "mine", "a = 1\n")


@pytest.mark.parametrize(
    "content",
    [
        {"7": CLAIM},
        {"7": [CLAIM | {"sample_id": 1, "correctness": False}, CLAIM | {"sample_id": 0}]},
        [CLAIM | {"task_id": "level_2_problem_7", "solution_id": "model_0"}],
    ],
)
def test_claims_in_each_layout(tmp_path, content):
    folder = run_folder(tmp_path / "run", (2, 7, 0), (2, 8, 0))
    (folder / "eval_results.json").write_text(json.dumps(content))
    seven, eight = find([folder], None, None, None)
    assert seven.claim.items() >= {"correct": True, "time_ns": 1_500_000, "hardware": "Made-up GPU"}.items()
    assert eight.claim is None


@pytest.mark.parametrize("text", [json.dumps({"7": CLAIM}), "{", "3"])
def test_a_claim_that_could_be_of_either_level_or_is_unreadable_is_left_out(tmp_path, text):
    folder = run_folder(tmp_path / "run", (1, 7, 0), (2, 7, 0))
    (folder / "eval_results.json").write_text(text)
    assert [candidate.claim for candidate in find([folder], None, None, None)] == [None, None]
