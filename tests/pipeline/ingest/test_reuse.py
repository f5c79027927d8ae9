"""A publish reuses what did not change, and still gives what a rebuild from the archive gives."""

import hashlib
import shutil
from unittest import mock

import made_up
import pytest
from driver import House
from fake_sol import submission
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from made_up import write

from kernelhouse.pipeline.ingest import fetch, notes, publish, withdrawals
from kernelhouse.warehouse import schema
from kernelhouse.warehouse.build import integrity
from kernelhouse.warehouse.storage.archive import Archive
from kernelhouse.warehouse.storage.database import Database

KINDS = ["submit", "delete", "rescore", "outage", "same", "import", "import", "note", "withdraw", "withdraw"]
# What happens, a number that picks the details, and whether it is published before the next step.
STEP = st.tuples(st.sampled_from(KINDS), st.integers(0, 99), st.booleans())


def published(house):
    """Every view with its descriptions, past boards, the export's checksums and the report."""
    publish.publish(house.home)
    with Database(house.home) as db:
        numbers = db.sql("SELECT number FROM snapshots").column()
        names = [
            *schema.views(),
            *(f"leaderboard_as_of({number})" for number in numbers[::3]),
            "(SELECT schema_name, table_name, column_name, data_type, comment FROM duckdb_columns())",
        ]
        views = {name: sorted(map(repr, db.sql(f"FROM {name}").table()[1])) for name in names}
    outputs = house.home.exports / "latest" / "manifest.json", house.home.report
    return views | {path.name: path.read_bytes() for path in outputs}


def change_upstream(sol, kind, choice, index):
    if kind == "submit":
        sol.submissions.append(submission(100 + index, f"user-{choice % 3}", 0.1, choice % 4 / 4 + 0.1))
    elif kind == "delete" and len(sol.submissions) > 1:
        del sol.submissions[choice % len(sol.submissions)]
    elif kind == "rescore":
        sol.submissions[choice % len(sol.submissions)]["sol_score"] = 0.3 + choice % 2 / 2
    down = f"/kernels/{1 + choice % 2}" if kind == "outage" else None
    sol.intercept = lambda handler, _: (404, b"{}") if handler.path == down else None


@pytest.mark.slow
@settings(
    max_examples=3, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(steps=st.lists(STEP, min_size=10, max_size=14))
# A withdrawal that is undone, and then only additions, each built on the database before.
@example(
    [(kind, 1, True) for kind in ("import", "withdraw")] + [(kind, 2, True) for kind in KINDS[:-1][::-1]]
)
def test_any_sequence_of_changes_publishes_what_a_rebuild_does(sol, tmp_path_factory, steps):
    folder, original = tmp_path_factory.mktemp("sequence"), [dict(row) for row in sol.submissions]
    house = House(folder / "home").set(sol_url=sol.url)
    house.fetch()
    for index, (kind, choice, at_once) in enumerate(steps):
        with house.home.writing():
            snapshots = Archive(house.home.archive).snapshots()
            if kind == "import":
                evaluation = made_up.evaluation(1 + choice % 3)
                house.stage(write(folder / f"run-{choice % 2}" / "e.json", evaluation), level=1)
            elif kind == "withdraw":
                withdrawals.withdraw(house.home, [snapshots[choice % len(snapshots)].id], str(index))
            elif kind == "note":
                with Database(house.home) as db:
                    for run in db.sql("SELECT run_digest FROM runs ORDER BY ALL").column()[choice % 3 :][:1]:
                        notes.record(house.home, notes.draft(db, run, f"Note {index}", "comment"), str(index))
            else:
                change_upstream(sol, kind, choice, index)
                house.fetch(publish=False)
            fetch.staging(house.home).stage(Archive(house.home.archive).snapshots())
        if at_once:
            house.publish()
    change_upstream(sol, "same", 0, 0)
    sol.submissions[:] = original
    rebuilt = House(folder / "rebuilt")
    shutil.copytree(house.home.archive, rebuilt.home.archive)
    assert published(house) == published(rebuilt)


def test_the_last_database_is_reused_unless_it_is_untrusted_or_holds_something_withdrawn(
    house, with_sol, tmp_path
):
    def hashed(change, *arguments):
        with mock.patch.object(integrity, "digest_bytes", wraps=integrity.digest_bytes) as digest:
            change(*arguments)
        return digest.call_count

    def manifests():
        return house.one("SELECT count(*) FROM manifests")

    def file(number):
        return write(tmp_path / f"run-{number}" / "b.json", made_up.baseline(number))

    assert hashed(house, "rebuild") == (before := manifests())
    with mock.patch.object(shutil, "copyfile", wraps=shutil.copyfile) as copy:
        assert 0 < hashed(house.load, file(1)) == manifests() - before
        assert [call.args[0] for call in copy.call_args_list] == [house.home.database]
        # A copy would keep the withdrawn text in its free blocks.
        house.withdraw("run-1")
        house.publish()
        assert copy.call_count == 1
    house.home.database.chmod(0o644)
    with house.home.database.open("ab") as damaged:
        damaged.write(b"\0")
    assert hashed(house.load, file(2)) == manifests()
    with mock.patch.object(publish, "code_digest", return_value="a later release"):
        assert hashed(house.load, file(3)) == manifests()


def test_a_kept_manifest_gets_the_newest_metadata(house, sol):
    rows = made_up.catalog_rows({"ada": 1.0})
    [implementation] = [line["row"] for line in rows if line["table"] == "implementations"]
    named = "SELECT manifest ->> '$.metadata.name' FROM manifests WHERE digest = $digest"
    for name in ("first", "second", "first"):
        implementation["manifest"]["metadata"]["name"] = name
        content = made_up.catalog(rows)
        pointer = {"url": f"{sol.url}/catalog.zst", "sha256": hashlib.sha256(content).hexdigest()}
        sol.files |= {"/latest.json": pointer, "/catalog.zst": content}
        house.set(kernelindex_url=f"{sol.url}/latest.json").fetch("kernelindex")
        assert house.one(named, digest=implementation["implementationDigest"]) == name
