"""What earlier releases promised: their stored formats open, and their columns are still there.

`v1/` is frozen: a made-up archive of fetches, imports and a withdrawal. A new format gets a new folder.
"""

import json
import shutil
from pathlib import Path

from kernelhouse.warehouse import schema
from kernelhouse.warehouse.storage.database import Database

V1 = Path(__file__).with_name("v1")


def test_a_version_1_archive_opens_whole_with_the_same_keys_and_columns(house):
    shutil.copytree(V1 / "archive", house.home.archive)
    house("rebuild")
    house("verify")
    promised = json.loads((V1 / "promised.json").read_text())
    assert [
        list(row) for row in house.rows("SELECT run_key, run_digest, group_key FROM runs ORDER BY ALL")
    ] == promised["runs"]
    with Database(house.home) as db:
        for view, columns in promised["columns"].items():
            assert set(columns.split()) <= set(schema.columns(db.connection, view))


def test_a_later_archive_format_is_refused_and_left_alone(house, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("kernelhouse.warehouse.storage.archive.FORMAT_VERSION", 99)
        house.fetch("cg-baseline", publish=False)
    assert "Upgrade kernelhouse" in house("rebuild", status=1).err
    assert len(list(house.home.archive.glob("snapshots/*"))) == 1
