"""What an import infers from a tree of runs."""

import pytest
from made_up import baseline, evaluation, write

from kernelhouse.sources.kernelbench import run_folders
from kernelhouse.warehouse.errors import InputError

EAGER = "baseline_time_torch.json"


@pytest.mark.parametrize(
    ("name", "level", "model"),
    [
        ("gpt_level1", 1, "gpt"),
        ("Level-2 gpt-4.1", 2, "gpt-4.1"),
        ("test_hf_level_3_cot", 3, "test_hf_cot"),
        ("gptLevel2", 2, "gpt"),
        ("qwen_L3", 3, "qwen"),
        ("lvl1_8b", 1, "8b"),
        *((name, None, name) for name in ("gpt_L4", "gpt_l40s", "model2", "level1-3", "level1_vs_level2")),
    ],
)
def test_a_folders_name_gives_a_level_only_if_it_has_exactly_one(name, level, model, tmp_path):
    run = run_folders.read(tmp_path / name)
    assert (run and run.level, run_folders.model_of(name)) == (level, model)


@pytest.mark.parametrize(
    ("layout", "baseline_in", "host"),
    [
        ("{model}_level{level}", "", "runs"),
        ("{model}/level{level}", "timing/box", "box"),
        ("level{level}/{model}", "baselines", "baselines"),
        ("{model}/{model}_l{level}", "{model}/{model}_l{level}", "runs"),
        ("h100/{model}_level{level}", "h100", "h100"),
    ],
)
def test_a_tree_of_runs_shares_one_host_with_its_baseline(house, tmp_path, layout, baseline_in, host):
    root, runs = tmp_path / "runs", [("a", 1), ("b", 2)]
    for model, level in runs:
        write(root / layout.format(model=model, level=level) / "eval_results.json", evaluation(level))
    write(root / baseline_in.format(model="a", level=1) / EAGER, baseline(1.0))
    files = house.stage(root).files
    assert {file.options["host"] for file in files} == {host}
    levels = [(run_folders.model_of(f.name), f.options["level"]) for f in files if "level" in f.options]
    assert levels == runs
    # As the shell expands `runs/*`.
    assert all(file.already_imported for file in house.stage(*root.iterdir()).files)


def test_the_configuration_comes_first_and_the_import_says_what_it_inferred(house, tmp_path):
    config = b"level: 3\nmodel_name: 'acme/coder'\nprecision: bf16\nsubset: !!python/tuple\n- null\n- null\n"
    for folder in ("run_17", "x_level1"):
        write(tmp_path / "runs" / folder / "eval_results.json", evaluation(1.0))
        write(tmp_path / "runs" / folder / "generation_config.yaml", config)
    done = house.stage(tmp_path / "runs")
    opaque, misnamed = done.files
    assert opaque.staged.snapshot.options["model"] == "acme/coder" and not done.passed_over
    assert "Read as level 3, by generation_config.yaml." in opaque.notes
    assert "share the host runs" in str(opaque.notes) and "--precision bf16" in str(opaque.notes)
    assert misnamed.options["level"] == 3 and "says otherwise" in misnamed.notes[0]


def test_options_win_and_keep_the_folders_own_name_and_host(house, tmp_path):
    folder = tmp_path / "runs" / "gpt_level2"
    write(folder / "eval_results.json", evaluation(1.0))
    write(folder / EAGER, baseline(1.0))
    files = house.stage(tmp_path / "runs", level=1).files
    assert {(file.name, file.options["host"]) for file in files} == {("gpt_level2", "gpt_level2")}
    assert "Read as level 1, but it is 2 by the folder's name." in files[1].notes
    assert {file.options["host"] for file in house.stage(folder).files} == {"gpt_level2"}


def test_an_evaluation_with_no_level_is_refused_and_then_nothing_is_imported(house, tmp_path):
    write(tmp_path / "my-run" / EAGER, baseline(1.0))
    write(tmp_path / "my-run" / "eval_results.json", evaluation(1.0))
    with pytest.raises(InputError, match="Add --level"):
        house.stage(tmp_path / "my-run")
    assert not list(house.home.archive.glob("snapshots/*"))


def test_a_baselines_own_settings_are_heeded(house, tmp_path):
    meta = {"precision": "torch.float32", "use_torch_compile": True, "torch_compile_backend": "inductor"}
    [file] = house.stage(write(tmp_path / EAGER, baseline(1.0) | {"meta": meta}), precision="bf16").files
    assert file.staged.snapshot.options["mode"] == "torch-compile-inductor"
    [notice] = file.staged.notices
    assert notice["kind"] == "warning" and "The file says fp32" in notice["detail"]
    [file] = house.stage(tmp_path / EAGER, precision="fp32").files
    assert file.replaces and not file.staged.notices
