"""The archive and its checks."""

import pytest

from kernelhouse.warehouse.model.snapshots import ArchivedFile
from kernelhouse.warehouse.storage.blobs import Blobs, DamagedArchiveError


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_an_unchanged_upstream_adds_only_a_record_and_mends_a_blob_but_not_a_lost_record(house, sol):
    snapshot = house.fetch()
    runs, blobs = house.rows("FROM runs ORDER BY ALL"), set(house.home.archive.glob("blobs/*/*"))
    house.fetch()
    assert (house.rows("FROM runs ORDER BY ALL"), set(house.home.archive.glob("blobs/*/*"))) == (runs, blobs)
    assert house.one("SELECT count(*), (SELECT count(*) FROM changes) FROM snapshots") == (2, 0)

    blob = snapshot.blobs.path(next(e for e in snapshot.entries if e.name == "submissions").sha256)
    flip_a_byte(blob)
    assert str(blob) in house("rebuild", status=1).err
    assert house.one("SELECT count(*) FROM runs") == 6
    house.fetch()
    house("verify")

    next(house.home.archive.glob("snapshots/000001-*")).unlink()
    assert "000001-*.json is missing" in house("verify", status=1).err


def test_verify_names_the_file_with_one_flipped_byte(house, with_sol):
    snapshot = (house.home.exports / "latest").resolve()
    house("verify")
    archived = [next(house.home.archive.glob(pattern)) for pattern in ("blobs/*/*", "snapshots/*")]
    for path in (*archived, snapshot / "runs.parquet", snapshot / "manifest.json"):
        flip_a_byte(path)
        assert str(path) in house("verify", status=1).err
        house("verify", snapshot, status=0 if path in archived else 1)
        flip_a_byte(path)


def test_a_blob_that_is_cut_off_anywhere_is_damaged(tmp_path):
    blobs = Blobs(tmp_path)
    file = ArchivedFile("file", "file:a.csv", blobs.store(b"name,time_us\na,201.205\n"), 0)
    whole = blobs.path(file.sha256).read_bytes()
    for size in range(len(whole)):
        blobs.path(file.sha256).write_bytes(whole[:size])
        assert list(blobs.damage({file.sha256}))
        for read in (blobs.read, blobs.open):
            with pytest.raises(DamagedArchiveError):
                read(file, "")
