"""What `verify` and `doctor` say of a home that has lost something."""

import made_up
from made_up import write


def test_a_lost_snapshot_and_a_lost_database_are_named_with_their_remedies(house, tmp_path):
    house("import", write(tmp_path / "mine" / "b.json", made_up.baseline(*[2.0] * 9)))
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
