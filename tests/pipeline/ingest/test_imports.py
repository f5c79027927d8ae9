"""Importing and withdrawing: telling formats apart, what is returned, and imports of archive format 1."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from unittest import mock

import made_up
import pytest
from made_up import write
from made_up_timings import nvbench, nvbench_state, table

from kernelhouse.pipeline import api
from kernelhouse.pipeline.ingest import imports
from kernelhouse.sources import registry
from kernelhouse.sources.base import reading
from kernelhouse.warehouse import InputError
from kernelhouse.warehouse.storage.archive import Archive

V1 = Path(__file__).parents[2] / "promises" / "v1" / "archive"
SUITE = {"rows": [made_up.readout("k", 0.2)]}


def change_format(monkeypatch, format_id, **changes):
    monkeypatch.setitem(registry.FORMATS, format_id, replace(registry.FORMATS[format_id], **changes))


def test_python_gets_all_that_the_command_says_and_two_claims_ask_for_as(house, tmp_path, monkeypatch):
    file, home = (
        write(tmp_path / "mine" / "eval_results.json", made_up.evaluation(1.5, None)),
        house.home.root,
    )
    first = api.import_files(file, level=1, unit="ms", home=home)
    [imported] = first.files
    assert (imported.format.id, imported.name, imported.runs, imported.rejected) == (
        "kernelbench-eval",
        "mine",
        2,
        0,
    )
    assert (
        "--unit was ignored" in first.notes[0] and "baseline" in " ".join(first.notes) and not first.failures
    )

    change_format(monkeypatch, "nvbench", sniff=lambda _: True)
    change_format(monkeypatch, "triton", sniff=lambda _: 1 / 0)  # A sniffer that raises claims nothing.
    assert "--as kernelbench-eval or --as nvbench." in house("import", file, status=2).err
    second = house("import", file, "--as", "kernelbench-eval", "--level", "2", "--format", "json").json
    stored = "SELECT options ->> 'format', runs FROM snapshots WHERE in_force AND mode = 'import'"
    assert house.one(stored) == ("kernelbench-eval", 2)
    [corrected] = second["files"]
    assert (corrected["replaces"], corrected["options"]["level"]) == ([imported.id], 2)
    assert f"It replaces the import {imported.id} of the same file." in corrected["notes"]

    # Undoing the correction brings back what it replaced.
    undone = api.withdraw(second["id"], home=home)
    assert [snapshot.mode for snapshot in undone.withdrawn] == ["import", "withdraw"]
    assert house.column("SELECT snapshot_id FROM snapshots WHERE in_force AND mode = 'import'") == [
        imported.id
    ]
    again = house("withdraw", corrected["snapshot_id"], "--format", "json").json
    assert (again["id"], again["withdrawn"], again["already_withdrawn"][0]["name"]) == (None, [], "mine")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"level": -1}, "--level"),
        ({"name": " "}, "--name"),
        ({"commit": 7}, "--commit"),
        ({"format": "x"}, "nvbench"),
    ],
)
def test_bad_options_are_refused(house, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        api.import_files(write(tmp_path / "suite.json", SUITE), home=house.home.root, **options)
    assert not Archive(house.home.archive).snapshots()


def test_a_folder_of_many_runs_gets_a_short_hint_and_one_id(house, tmp_path, monkeypatch):
    for number in range(12):
        write(tmp_path / "runs" / f"run-{number}" / "t.csv", table([("a", 1, number + 1)]))
    write(tmp_path / "runs" / "loss.csv", b"step,loss\n1,0.5\n")
    write(tmp_path / "runs" / "suite.json", SUITE)
    change_format(monkeypatch, "pyc-suite", pass_over=lambda _: "it holds no results")
    out = house("import", tmp_path / "runs").out
    assert "Passed over (it holds no results)" in out and "Passed over (of no known format)" in out
    hints = out.partition("Next:\n")[2].splitlines()
    assert len(hints) == 5 and max(map(len, hints)) < 80
    assert house(*hints[-1].split()[1:3]).out.count("Withdrew") == 12
    assert "it holds no results" in house("import", tmp_path / "runs" / "suite.json", status=2).err


def test_copies_of_one_file_get_one_remark_each(house, tmp_path):
    for name in "abcd":
        write(tmp_path / "runs" / name / "eval_results.json", made_up.evaluation(1.0))
    files = house.stage(tmp_path / "runs", level=1).as_dict()["files"]
    remarks = [[note for note in file["notes"] if "also imported" in note] for file in files]
    assert list(map(len, remarks)) == [0, 1, 1, 1]
    assert "and under 2 more names" in remarks[3][0] and files[2]["snapshot_id"] in remarks[3][0]


def test_a_large_file_is_told_from_its_head_and_parsed_once(house, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "HEAD_BYTES", 2000)
    results = json.loads(nvbench(*(nvbench_state(0, f"T{n}", 1) for n in range(20))))
    lines = made_up.json_lines([made_up.trace(rows, 0.05) for rows in range(1, 21)])
    sizes, loads = [], json.loads
    monkeypatch.setattr(
        json, "loads", lambda text, **o: sizes.append(len(text) if o else 0) or loads(text, **o)
    )
    files = [write(tmp_path / "a.json", results), write(tmp_path / "trace.jsonl", lines)]
    assert house.stage(*files).runs == 40
    assert [size for size in sizes if size > 2000] == [files[0].stat().st_size]
    rows = [{"name": f"b{number}", "time_us": 1} for number in range(100)]
    shapes = [json.dumps(rows[:40]).encode(), json.dumps(rows).encode(), made_up.json_lines(rows)]
    shapes.append(table([(f"b{number}", 1, 1.5) for number in range(400)]))
    tables = house.stage(*(write(tmp_path / f"table-{n}", content) for n, content in enumerate(shapes)))
    assert [(file.runs, file.rejected) for file in tables.files] == [(40, 0), (100, 0), (100, 0), (400, 0)]
    # What marks this one comes last, so the head is not enough.
    assert (
        api.check(write(tmp_path / "sorted.json", dict(sorted(results.items()))), files[0]).verdict
        == "passed"
    )


def test_a_file_that_version_1_imported_is_already_imported(house, tmp_path):
    archive = Archive(shutil.copytree(V1, house.home.archive))
    for snapshot in archive.snapshots():
        if snapshot.mode == "import" and snapshot.source != "pyc":
            write(tmp_path / "mine" / Path(snapshot.entries[0].url).name, snapshot.read(snapshot.entries[0]))
    outcome = house.stage(tmp_path / "mine", level=1)
    assert [file.already_imported for file in outcome.files] == [True] * 5
    assert len(archive.snapshots()) == 10


def test_a_format_takes_over_files_that_were_archived_under_anothers_title(monkeypatch):
    [old] = [
        snapshot
        for snapshot in Archive(V1).snapshots()
        if snapshot.source == "pyc" and snapshot.mode == "import"
    ]
    title = old.options["format"]
    change_format(monkeypatch, "triton", takes_over=[title])
    assert registry.format_of(old).id == "pyc-suite"
    change_format(monkeypatch, "triton", sniff=lambda document: document.has("rows"))
    assert registry.format_of(old).id == "triton"
    assert registry.format_of(replace(old, options={"format": "pyc-suite"})).id == "pyc-suite"


def test_importing_again_finishes_a_correction_that_was_killed(house, tmp_path, monkeypatch):
    file = write(tmp_path / "mine" / "e.json", made_up.evaluation(1.5))
    [wrong] = house.stage(file, level=1).files
    with mock.patch.object(imports, "record_withdrawal", side_effect=KeyboardInterrupt):
        house("import", file, "--level", 2, status=130)
    [again] = house.stage(file, level=2).files
    assert (again.already_imported, again.replaces) == (True, [wrong.id])

    monkeypatch.setenv("HOME", str(tmp_path))
    assert [snapshot.id for snapshot in house.withdraw("~/mine").withdrawn] == [again.id]


def test_a_reader_that_raises_half_way_fails_the_import_and_keeps_no_rows(house, tmp_path, monkeypatch):
    read = registry.FORMATS["kernelbench-eval"].normalize

    def broken(snapshot, sink):
        read(snapshot, sink)
        raise KeyError("a bug")

    change_format(monkeypatch, "kernelbench-eval", normalize=broken)
    file = write(tmp_path / "mine" / "e.json", made_up.evaluation(1.5))
    assert "a bug" in house("import", file, "--level", 1, status=1).err
    assert house.one("SELECT count(*) FROM runs") == 0
