"""Notes on runs."""

import pytest
from fake_sol import FakeSol, kernel, submission

from kernelhouse.warehouse import Warehouse

TEXT = "Slower here:\n'); \x1b[31m 2× ✓"


def test_a_note_follows_its_run_changes_nothing_and_can_be_withdrawn(house, searchable, tmp_path):
    house.copy_of(searchable)
    unchanged = ["FROM leaderboard ORDER BY run_digest", "FROM changes ORDER BY run_digest, change"]
    before = [house.rows(sql) for sql in unchanged]
    note = house("note", 12, TEXT, "--kind", "not-reproduced", "--format", "json").json
    assert [house.rows(sql) for sql in unchanged] == before
    assert house("note", 12, TEXT, "--kind", "not-reproduced", "--format", "json").json["id"] == note["id"]
    assert "not-reproduced: Slower here:\\n'); \\x1b[31m 2× ✓" in house("show", 12).out
    with Warehouse(house.home.root) as warehouse:
        warehouse.export(tmp_path / "out", sources=["sol-execbench"])
    assert house.rows(
        "SELECT kind, text FROM read_parquet($f)", f=str(tmp_path / "out" / "notes.parquet")
    ) == [("not-reproduced", TEXT)]

    sol = FakeSol()
    sol.kernels, sol.submissions = (
        {1: kernel(1, "025_rmsnorm_h4096", sizes=(16, 64, 8192))},
        [submission(12, "beta", 0.69, 0.031)],
    )
    house.set(sol_url=sol.url).fetch(publish=False)
    sol.close()
    house.publish(ignore_cache=True)
    shown = house("show", 12, "--format", "json").json
    assert shown["run_digest"] != note["run_digest"] == shown["notes"][0]["noted_digest"]
    assert house.column("SELECT run_digest FROM notes") == [shown["run_digest"]]

    changes = house.rows(unchanged[1])
    house.withdraw(note["id"])
    house.publish()
    assert house.rows("FROM notes") == [] and house.rows(unchanged[1]) == changes != []


@pytest.mark.parametrize(
    ("run", "text", "said"),
    [("12", " ", "empty"), ("12", "x" * 10_001, "Shorten"), ("nobody", "x", "No run")],
    ids=["empty", "long", "unknown"],
)
def test_a_bad_note_is_refused_and_nothing_is_archived(searchable, run, text, said):
    records = sorted(searchable.home.archive.rglob("*"))
    assert said in searchable("note", run, text, status=2).err
    assert sorted(searchable.home.archive.rglob("*")) == records
