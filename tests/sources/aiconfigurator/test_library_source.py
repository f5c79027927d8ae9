"""Fetching, converting, keeping and sharing the library's tables."""

import json
import shutil
from unittest import mock

import duckdb
import pytest
from driver import House
from made_up import write
from made_up_library import LLAMA_8B, LibraryRepository, decodes, gemms, grid

from kernelhouse.pipeline.ingest import publish
from kernelhouse.sources.aiconfigurator import conversion, layout
from kernelhouse.sources.base.git import PartialMirror
from kernelhouse.sources.base.source import FetchError, NotConfiguredError
from kernelhouse.warehouse import Warehouse

NEW, OLD = "h100_sxm/gemm/vllm/0.24.0/gemm", "h100_sxm/gemm/vllm/0.9.0/gemm"
SHAPE = ("best", "gemm", "--gpu", "H100", "--axis", "m=64", "--axis", "n=4096", "--axis", "k=4096")


@pytest.fixture
def upstream(house, tmp_path):
    repository = LibraryRepository(tmp_path / "upstream")
    repository.table(NEW, gemms())
    repository.table(OLD, gemms(1.5))
    repository.publish(**{"meta-llama--Meta-Llama-3.1-8B": LLAMA_8B})
    house.set(aiconfigurator_repo=repository.path)
    return repository


@pytest.fixture(scope="module")
def traps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traps")
    repository = LibraryRepository(folder / "upstream")
    table = repository.table
    table("h100_sxm/gemm/vllm/0.14.0/gemm", gemms(m=[0, 64]), version="0.14.1.dev1+gd682", extra=1)
    table("h100_sxm/gemm/vllm/0.9.0/gemm", gemms(1.1), version="kernel-level")
    table("b300_sxm/gemm/sglang/0.5.14/gemm", gemms(1.2), device="NVIDIA GB300")
    table("b60/gemm/vllm/0.12.0/gemm", gemms(30), device="Intel(R) Graphics [0xe211]")
    table("b60/gemm/vllm/0.20.0/gemm", gemms(40), device="Intel(R) Arc(TM) Pro B60 Graphics")
    table("h100_sxm/attention/trtllm/1.2.0rc5/generation_attention", decodes(0.5))
    table("h100_sxm/attention/trtllm/1.3.0rc20/generation_attention", decodes(), window_size=0)
    sizes = [2**power for power in range(10, 22)]
    reduces = grid(
        lambda row: row["message_size"] / 1e8, op_name="all_reduce", num_gpus=4, message_size=sizes
    )
    copied = {"allreduce_dtype": "bfloat16", "framework": "TRTLLM", "version": "1.2.0rc5"}
    table("h100_sxm/comm/trtllm/1.2.0rc5/custom_allreduce", reduces, **copied)
    table("h100_sxm/comm/sglang/0.5.6.post2/custom_allreduce", reduces, **copied)
    table(
        "h100_sxm/comm/nccl/2.23/nccl", reduces[:3], nccl_dtype="half", device=..., framework=..., version=...
    )
    table("h100_sxm/linear/vllm/0.24.0/gdn", [{"d_model": 8, "latency": 0.5}])
    table("h100_sxm/linear/vllm/0.25.0/gdn", [{"d_model": 8, "d_conv": 4, "latency": 0.0}])
    table("h100_sxm/linear/vllm/0.24.0/novel", [{"size": 1, "latency": 0.25}])
    table("h100_sxm/moe/vllm/0.24.0/moe", [{"latency": 1.0}])
    data = repository.path / repository.root
    write(data / "h100_sxm/gemm/vllm/0.1.0/gemm_perf.parquet", b"version https://git-lfs.example/spec/v1")
    write(data / "h100_sxm/gemm/vllm/0.25.0/reuse.yaml", b"reuse: []")
    write(
        data / "h100_sxm/gemm/vllm/0.9.0/collection_meta.yaml", b"tables:\n  gemm_perf:\n    status: partial"
    )
    repository.publish()
    house = House(folder / "home").set(aiconfigurator_repo=repository.path)
    assert house.fetch("aiconfigurator").complete
    return house


def test_rows_say_which_gpu_and_version_they_are_of(traps):
    assert traps.rows(
        """SELECT hardware, version, is_misfiled, partial FROM library_files
           WHERE table_name = 'gemm' AND failure IS NULL ORDER BY hardware, version_order"""
    ) == [
        ("Arc Pro B60", "0.12.0", False, False),
        ("Arc Pro B60", "0.20.0", False, False),
        ("GB300", "0.5.14", True, False),
        ("H100 80GB HBM3", "0.9.0", False, True),
        ("H100 80GB HBM3", "0.14.1.dev1+gd682", True, False),
    ]
    nccl = "SELECT DISTINCT hardware, version, dtype FROM library_collectives WHERE framework = 'nccl'"
    assert traps.one(nccl) == ("H100 80GB HBM3", "2.23", "fp16")
    assert traps.one("SELECT count(window_size), max(context_len) FROM library_attention") == (0, 8192)


def test_impossible_empty_and_borrowed_rows_carry_a_finding(traps):
    # Half the time passes the bandwidth everywhere, but one sequence's cache may stay in L2.
    assert traps.rows(
        "SELECT DISTINCT version, batch_size, finding FROM library_attention WHERE finding > '' ORDER BY 2"
    ) == [("1.2.0rc5", batch, "beats_peak") for batch in (32, 64, 128)]
    assert traps.rows("SELECT DISTINCT m, finding FROM library_gemm WHERE finding IS NOT NULL") == [
        (0, "empty_work")
    ]
    assert traps.rows(
        "SELECT DISTINCT framework, version, finding FROM library_collectives WHERE finding IS NOT NULL"
    ) == [("sglang", "0.5.6.post2", "borrowed")]
    assert "/trtllm/" in traps.one("SELECT copy_of FROM library_files WHERE copy_of IS NOT NULL")


def test_what_is_new_is_a_notice_and_what_is_unreadable_a_reject(traps):
    assert traps.column("SELECT detail FROM notices ORDER BY detail") == [
        "The table gemm has a new column, extra, which is left out.",
        "The table novel is new. It is the view library_novel.",
    ]
    assert traps.one("SELECT size, latency_ns FROM library_novel") == (1, 250_000)
    assert traps.rows("SELECT d_conv, finding FROM library_gdn ORDER BY version") == [
        (None, None),
        (4, "no_time"),
    ]
    reasons = traps.column("SELECT reason FROM rejects ORDER BY reason")
    assert ["not a Parquet file" in reasons[0], "lacks the column" in reasons[1]] == [True, True]
    assert traps.one("SELECT count(failure) FROM library_files") == 2


def test_tables_are_found_by_their_shape():
    tables = [f"{root}/{NEW}_perf.parquet" for root in ("moved/here", "tests/fixtures")]
    older = "moved/here/l40s/vllm/0.1/gemm_perf.parquet"
    assert layout.wanted([*tables, f"moved/here/{OLD}_perf.parquet", "collector/gemm.py"]).keys() == {
        tables[0],
        f"moved/here/{OLD}_perf.parquet",
    }
    assert list(layout.wanted([older.replace("here", "data")]).values()) == [
        "l40s/vllm/0.1/gemm_perf.parquet"
    ]


def test_a_refresh_takes_only_what_changed_and_keeps_what_was_dropped_until_withdrawn(house, upstream):
    views = "SELECT view_name FROM duckdb_views() WHERE view_name = 'library_novel'"
    counts = "SELECT (SELECT count(*) FROM library_gemm), count(*) FROM library_attention"
    house.fetch("aiconfigurator", sample=True, publish=False)
    first = house.fetch("aiconfigurator")
    before = Warehouse(house.home.root)
    upstream.file(OLD).unlink()
    upstream.table("h100_sxm/gemm/vllm/0.25.0/gemm", gemms(0.9))
    upstream.table("h100_sxm/attention/vllm/0.24.0/generation_attention", decodes())
    upstream.table("h100_sxm/linear/vllm/0.24.0/novel", [{"size": 1, "latency": 0.25}])
    (upstream.path / "src/systems").rename(upstream.path / "src/moved")
    upstream.publish()
    with (
        mock.patch.object(
            PartialMirror, "download", autospec=True, side_effect=PartialMirror.download
        ) as got,
        mock.patch.object(conversion, "convert", side_effect=conversion.convert) as converted,
    ):
        second = house.fetch("aiconfigurator")
        assert house.one(counts) == (300, 12) and house.rows(views)
        third = house.fetch("aiconfigurator")
    assert [len(call.args[1]) for call in got.call_args_list] == [3]
    assert converted.call_count == 3
    assert first.complete and second.complete
    assert house.column("SELECT DISTINCT version FROM library_gemm ORDER BY 1") == [
        "0.24.0",
        "0.25.0",
        "0.9.0",
    ]
    assert before.sql("SELECT DISTINCT version FROM library_gemm").height == 2
    assert not list(house.home.cache.glob("git-*"))

    house.withdraw(second.id, third.id)
    house.publish()
    assert house.one(counts) == (200, 0) and not house.rows(views)


def test_a_mirror_has_only_what_it_asked_for_of_any_revision(upstream, tmp_path):
    first = upstream.git("rev-parse", "HEAD")
    upstream.git("tag", "--annotate", "v1", "--message", "v1")
    second = upstream.commit("2026-01-02", {"collector/run.py": "print()"})
    mirror = PartialMirror(str(upstream.path), tmp_path)
    revisions = ("HEAD", "main", "v1", first, first[:8], "HEAD~1")
    assert [mirror.resolve(revision) for revision in revisions] == [second] * 2 + [first] * 4
    files = mirror.files(second)
    mirror.download([files["collector/run.py"]])
    [folder] = tmp_path.glob("git-*")
    kinds = upstream.git(
        f"--git-dir={folder}", "cat-file", "--batch-all-objects", "--batch-check=%(objecttype)"
    )
    assert (kinds.count("blob"), kinds.count("commit")) == (1, 1)
    with pytest.raises(FetchError, match="no revision 'v2'"):
        mirror.resolve("v2")


def test_an_empty_setting_skips_it_and_a_failed_fetch_keeps_the_tables(house, upstream, tmp_path):
    house.fetch("aiconfigurator", publish=False)
    assert (
        "git could not read"
        in house.set(aiconfigurator_repo=tmp_path / "no").fetch("aiconfigurator").errors[0]
    )
    assert house.one("SELECT count(*) FROM library_files") == 2
    with pytest.raises(NotConfiguredError, match="is empty"):
        house.set(aiconfigurator_repo="").fetch("aiconfigurator")


def test_damage_is_found_and_mended(house, upstream):
    snapshot = house.fetch("aiconfigurator")
    [table, _] = sorted(house.home.library.glob("*/library_gemm/*"))
    table.chmod(0o644)
    table.write_bytes(table.read_bytes()[::-1])
    blob = snapshot.blobs.path(snapshot.entries[0].sha256)
    blob.write_bytes(b"damaged")
    said = house("verify", status=1).err
    assert str(table) in said and str(blob) in said
    house.fetch("aiconfigurator", publish=False)
    shutil.rmtree(upstream.path)
    house("rebuild")
    house("verify")
    shutil.rmtree(house.home.library)
    assert "kernelhouse rebuild" in house("layer", "Llama-3.1-8B", "--gpu", "H100", status=1).err
    house.publish()
    assert house(*SHAPE, "--format", "json").json


def test_a_moved_home_and_its_parquet_snapshot_work(house, upstream, tmp_path):
    house.fetch("aiconfigurator")
    with house.home.writing():
        publish.update_export(house.home)
    moved = House(house.home.root.rename(tmp_path / "it's [moved]"))
    with Warehouse(moved.home.root) as warehouse:
        assert warehouse.sql("FROM library_gemm").height == 200
        manifest = warehouse.export(tmp_path / "out")
        assert [source["source"] for source in manifest["licences"]] == ["aiconfigurator"]
        assert (
            warehouse.export(tmp_path / "out", sources=["aiconfigurator"])["library"] == manifest["library"]
        )
    answer = moved(*SHAPE, "--format", "json").json
    with duckdb.connect(moved.home.database, read_only=True) as other_client:
        assert other_client.execute("SELECT count(*) FROM library_gemm").fetchone() == (200,)
    moved("verify")

    [table, _] = sorted((tmp_path / "out").glob("library/library_gemm/*.parquet"))
    assert table.samefile(next(moved.home.library.glob(f"*/library_gemm/{table.name}")))
    assert str(tmp_path) not in json.dumps(manifest) + (tmp_path / "out/library/index.json").read_text()
    shutil.rmtree(moved.home.root)
    assert House(tmp_path / "out")(*SHAPE, "--format", "json").json == answer
    table.unlink()
    assert table.name in House(tmp_path / "out")(*SHAPE, status=2).err
