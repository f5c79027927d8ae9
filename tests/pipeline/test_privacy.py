"""Nothing private is published: markers go in wherever users' text enters, and every output is searched."""

import hashlib
import json
import re
import shutil
from unittest import mock

import duckdb
import made_up
import pyarrow.parquet as pq
import pytest
from driver import House
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import write
from made_up_timings import google_benchmark, nvbench, nvbench_state

from kernelhouse.pipeline.ingest import publish
from kernelhouse.sources.base.git import Mirror
from kernelhouse.sources.base.source import FetchError
from kernelhouse.warehouse import Warehouse, schema
from kernelhouse.warehouse.export import export_files, privacy
from kernelhouse.warehouse.model.addresses import public
from kernelhouse.warehouse.storage import archive
from kernelhouse.warehouse.storage.archive import Archive

pytestmark = pytest.mark.slow

SUITE = {"rows": [made_up.readout("k", 0.3), {"kernel": "unreadable", "best_ms": -1}]}


def markers(*texts):
    """The places whose marker is in a text. The marker of the place `host` is `zq9host`."""
    return set(re.findall(r"zq9([a-z]+)", " ".join(texts).lower()))


def contents(folder):
    """The text of every file under `folder`, with Parquet decoded."""
    return " ".join(
        repr(pq.read_table(path).to_pylist())
        if path.suffix == ".parquet"
        else path.read_bytes().decode(errors="replace")
        for path in folder.rglob("*")
        if path.is_file()
    )


def views(folder):
    with Warehouse(folder) as warehouse:
        return " ".join(repr(warehouse.sql(f'FROM "{view}"').rows()) for view in schema.views())


def published(house):
    """What a user may hand on: the home's exports, the report, and the citation of every run."""
    with Warehouse(house.home.root) as warehouse:
        runs = warehouse.sql("SELECT min(run_digest) AS run FROM runs GROUP BY family")["run"]
        cited = [warehouse.cite(run, format=how) for run in runs for how in ("text", "bibtex")]
    cited.append(house("cite", runs[0], "--format", "json").out)
    return " ".join([contents(house.home.exports), house.home.report.read_text(), *cited])


def test_what_is_withdrawn_is_in_no_output_and_a_folder_never_is(house, with_sol, tmp_path):
    def exports():
        return sorted(int(path.name[:6]) for path in house.home.exports.glob("0*"))

    folder = tmp_path / "zq9folder: it's (mine)" / "results"
    house = House(folder.parent / "home").copy_of(house)
    documents = {
        "baseline_time_torch.json": made_up.baseline(2.0, 2.0, gpu="zq9device"),
        "eval_results.json": made_up.evaluation(1.0, 4.0) | {"3": "unreadable"},
        "zq9file.json": {"rows": [made_up.readout("zq9kernel", 0.3, zq9field=1), {"best_ms": "zq9value"}]},
        "cg.json": made_up.cg_campaign(made_up.cg_worker({"native": [1, 2], "numpy-out": [5, 6]})),
        "trace.jsonl": made_up.json_lines([made_up.trace(128, 0.05, definition="zq9definition")]),
        "table.csv": b"name,zq9axis,time_us\nzq9benchmark,1,1.5\nb,2,zq9cell\n",
        "nvbench.json": nvbench(nvbench_state(0, "zq9type", 0.002)),
        "google.json": google_benchmark(("copy/8", 1.5, {}), host_name="box"),
    }
    files = [write(folder / name, content) for name, content in documents.items()]
    house.fetch("pyc", sample=True, publish=False)
    house.stage(*files, level=1, name="zq9name", host="zq9host", gpu="zq9gpu", commit="zq9commit")
    house.publish()
    own, sampled = (
        house.one(f"SELECT min(run_digest) FROM runs WHERE {c}") for c in ("users_own", "is_sample")
    )
    house.note(own, "zq9remark")
    house("note", sampled, "zq9note")
    planted = markers(repr(documents), "zq9name zq9host zq9gpu zq9commit zq9note zq9remark")
    assert markers(published(house)) == planted
    assert exports() == [1, house.one("SELECT max(number) FROM snapshots")]

    # The advice for a blind review: import again under other labels, and withdraw the first import.
    house.stage(files[1], level=1, name="anonymous", host="anonymous")
    note = house.one("SELECT note_id FROM notes WHERE text = 'zq9note'")
    house("withdraw", note, *house.column("SELECT snapshot_id FROM snapshots WHERE mode = 'import'"))
    assert not markers(published(house))
    # An earlier export stays unless it holds something withdrawn.
    assert exports() == [1, house.one("SELECT max(number) FROM snapshots")]


def test_credentials_in_a_url_are_sent_and_then_found_nowhere(house, sol):
    def private(path):
        return sol.url.replace("//", "//zq9user:zq9password@") + f"{path}?access_token=zq9query&x=zq9other"

    catalog = made_up.catalog(made_up.catalog_rows({"quick": 1e-05}))
    pointer = {"url": "catalog.zst?sig=zq9signature", "sha256": hashlib.sha256(catalog).hexdigest()}
    sol.files |= {"/pyc.json": SUITE | {"next": "zq9query"}, "/latest.json": pointer, "/catalog.zst": catalog}
    sol.intercept = lambda handler, _: (404, {}) if handler.path.startswith("/kernels/2") else None
    house.set(sol_url=private(""), pyc_url=private("/pyc.json"), kernelindex_url=private("/latest.json"))
    house.set(kernelbench_repo=private("/absent.git"))
    sources = "sol-execbench,pyc,kernelindex,kernelbench"
    done = house.with_report_scripts().process("run", "--only", sources, status=1)

    assert {"query", "other", "signature"} == markers(*(path for path, _ in sol.requests))
    assert all(authorization for path, authorization in sol.requests if "absent.git" not in path)
    assert house.column("SELECT source FROM snapshots WHERE runs > 0 ORDER BY ALL") == [
        "kernelindex",
        "pyc",
        "sol-execbench",
    ]
    assert f"{sol.url}/submissions?kernel_id=1&offset=0&limit=50" in house.column(
        "SELECT url FROM provenance"
    )
    replies = [s.read(entry) for s in Archive(house.home.archive).snapshots() for entry in s.entries]
    doctor = house("doctor", status=1)
    said = (done.out, done.err, doctor.out, doctor.err)
    assert any(house.home.dagster.rglob("*.db"))
    assert not markers(*said, repr(replies), contents(house.home.root), published(house))


def test_credentials_that_an_earlier_release_stored_are_neither_shown_nor_exported(house, sol, tmp_path):
    url = f"{sol.url}/pyc.json?token=zq9query"
    with mock.patch.object(archive, "public", str), house.home.writing():
        recorder = Archive(house.home.archive).record("pyc", "fetch", "1")
        recorder.add("suite", url, json.dumps(SUITE).encode())
        recorder.errors.append(f"{url} answered HTTP 403.")
        recorder.commit()
        house.publish()
        leaky, manifest = publish.update_export(house.home)
    del manifest["checksum"]
    export_files.write_manifest(leaky, manifest | {"schema_version": 2})
    copy = shutil.copytree(leaky, tmp_path / "copy")
    assert markers(contents(copy)) == {"query"}
    assert not markers(views(copy))

    house.close()
    house.home.database.chmod(0o644)
    with duckdb.connect(shutil.copy(house.home.database, tmp_path / "alone.duckdb")) as connection:
        privacy.scrub(connection)
        assert connection.sql("SELECT url FROM provenance").fetchall() == [(f"{sol.url}/pyc.json",)]

    house("rebuild")
    assert not markers(views(house.home.root), contents(house.home.exports), house("doctor", status=1).out)


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(
    user=st.sampled_from(["", "zq9a@", "zq9a:zq9b@", "zq9a:zq9b@zq9c@", "me:zq9a/zq9b@", "me:zq9a#zq9b@"]),
    address=st.sampled_from(["example.org", "example.org:8080/a/b.json", "[::1]:80/a", "example.org/a@v1/b"]),
    query=st.just("") | st.builds("{}zq9a{}zq9b".format, st.sampled_from("?#"), st.text("a=&/@:;.,?#%'()+")),
    message=st.sampled_from(["{}", "{} answered HTTP 404.", "could not read '{}': no", "(see {}), or {}."]),
)
def test_a_url_in_any_message_keeps_only_its_address(user, address, query, message):
    private, plain = f"https://{user}{address}{query}", f"https://{address}"
    assert public(message.format(private, private)) == message.format(plain, plain)


@pytest.mark.parametrize(
    "setting", ["example.org/a.json?token=zq9a", "me:zq9a@example.org/a", "https:/me:zq9a@b"]
)
def test_a_mistyped_url_keeps_its_credentials_to_itself(house, setting):
    snapshot = house.set(pyc_url=setting).fetch("pyc", publish=False)
    assert snapshot.errors and not markers(*snapshot.errors, house("doctor", status=1).out)


def test_gits_complaint_holds_no_credentials(sol, tmp_path):
    mirror = Mirror(sol.url.replace("//", "//zq9token@") + "/absent.git?private_token=zq9query", tmp_path)
    with pytest.raises(FetchError, match="absent") as failure:
        mirror.resolve("HEAD")
    assert not markers(str(failure.value), mirror.url, contents(tmp_path))
