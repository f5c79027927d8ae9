"""What `verify` and `doctor` say of a home that has lost something."""

import duckdb
import made_up
from made_up import write

from kernelhouse.pipeline.ingest import publish


def test_a_lost_snapshot_and_a_lost_database_are_named_with_their_remedies(house, tmp_path):
    house.load(write(tmp_path / "mine" / "b.json", made_up.baseline(*[2.0] * 9)))
    [record] = house.home.archive.glob("snapshots/*.json")
    record.rename(aside := tmp_path / "record")
    for said in (house("verify", status=1).err, house("doctor", status=1).out):
        assert "has lost 1 of the snapshots" in said and "mends" not in said
    aside.rename(record)

    house.home.database.unlink()
    rows = {row["subject"]: row for row in house("doctor", "--format", "json", status=1).json}
    assert rows["warehouse"]["state"] == "broken" and "rebuild" in rows["warehouse"]["detail"]

    house.home.database.write_bytes(b"not a database")
    [blob] = house.home.archive.glob("blobs/*/*")
    blob.unlink()
    said = house("verify", status=1).err
    assert f"{blob} is missing" in said and "cannot be opened" in said


def test_an_edited_database_is_named_and_a_rebuild_replaces_the_export_made_from_it(house, tmp_path):
    def exported():
        runs = house.home.exports / "latest" / "runs.parquet"
        return duckdb.execute("SELECT latency_ns FROM read_parquet(?)", [str(runs)]).fetchall()

    house.load(write(tmp_path / "mine" / "b.json", made_up.baseline(2.0)))
    house.home.database.chmod(0o644)
    with duckdb.connect(house.home.database) as connection:
        connection.execute("UPDATE core.versions SET latency_ns = 1")
    assert "was edited or damaged" in house("verify", status=1).err
    with house.home.writing():
        publish.update_export(house.home)  # As the Dagster asset does when it is run alone.
    assert exported() == [(1,)]
    house("rebuild")
    assert exported() == [(2_000_000,)]
    house("verify")
