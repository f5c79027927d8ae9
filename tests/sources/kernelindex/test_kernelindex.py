import copy
import hashlib
import itertools

import pytest
from driver import House
from made_up import catalog, catalog_rows, write

from kernelhouse.warehouse.model.canonical import digest
from kernelhouse.warehouse.model.manifest import comparison_key


@pytest.fixture
def rows():
    return catalog_rows({"quick": 1e-05, "slow": 2.5e-05})


def runs_of(rows):
    return [line["row"] for line in rows if line["table"] == "benchmark_runs"]


def serve(house, sol, content, publish=True, **changes):
    pointer = {"url": f"{sol.url}/catalog.zst", "sha256": hashlib.sha256(content).hexdigest()} | changes
    sol.files |= {"/latest.json": pointer, "/catalog.zst": content}
    return house.set(kernelindex_url=f"{sol.url}/latest.json").fetch("kernelindex", publish=publish)


def test_scores_in_seconds_rank_lowest_first_and_are_no_latency(house, sol, rows):
    serve(house, sol, catalog(rows))
    assert house.rows(
        "SELECT implementation, score, latency_ns, benchmark, code_url FROM leaderboard ORDER BY rank"
    ) == [
        ("quick", 1e-05, None, "small-gemm", "https://example.org/code/quick"),
        ("slow", 2.5e-05, None, "small-gemm", "https://example.org/code/slow"),
    ]
    assert house.one("SELECT DISTINCT source, route, licence FROM provenance") == (
        "contest",
        "kernelindex",
        "Contest terms",
    )
    assert house("compare", "slow", "quick", "--format", "json").json["ratio"] == pytest.approx(2.5)

    serve(house, sol, catalog(catalog_rows({"quick": 1e-05, "slow": 2.5e-05, "quickest": 8.5e-06})))
    assert "(quickest): 10 µs became 8.5 µs." in house("changes").out
    records = house("records", "small-gemm").out
    assert "8.5 µs" in records and "score" not in records


def test_a_catalog_with_the_wrong_hash_or_a_local_address_is_refused(house, sol, rows, tmp_path, monkeypatch):
    monkeypatch.setattr("kernelhouse.sources.base.http.ATTEMPTS", 2)
    assert "SHA-256" in serve(house, sol, catalog(rows), publish=False, sha256="0" * 64).errors[0]
    local = write(tmp_path / "catalog.zst", catalog(rows))
    assert "not a web address" in serve(house, sol, catalog(rows), url=local.as_uri()).errors[0]
    assert house.one("SELECT count(*) FROM runs") == 0


@pytest.mark.parametrize("altered", ["run", "environment", "comparisonKey"])
def test_a_row_whose_digests_do_not_recompute_is_rejected(house, rows, tmp_path, altered):
    row = runs_of(rows)[0]
    if altered == "run":
        row["manifest"]["run"]["spec"]["measurements"][0]["value"] = 1e-06
    elif altered == "environment":
        environment = row["manifest"]["environment"]
        row["manifest"]["environment"] = environment | {
            "spec": environment["spec"] | {"software": {"driver": "1"}}
        }
    else:
        row["comparisonKey"] = "sha256:" + "0" * 64
    house("import", write(tmp_path / "catalog.jsonl.zst", catalog(rows)))
    assert house.column("SELECT implementation FROM runs") == ["slow"]
    assert "recomputes to" in house.one("SELECT reason FROM rejects WHERE locator LIKE '% line 6'")


@pytest.mark.parametrize("code", ["retracted", "superseded"])
def test_a_retracted_or_superseded_row_is_kept_and_not_ranked(house, sol, rows, code):
    serve(house, sol, catalog(rows), publish=False)
    quick, slow = runs_of(rows)
    quick["retractedAt"], slow["supersedesId"] = (
        ("2026-09-01", None) if code == "retracted" else (None, "quick")
    )
    serve(house, sol, catalog(rows))
    assert house.column("SELECT implementation FROM leaderboard") == ["slow"]
    assert house.one("SELECT implementation, code FROM findings JOIN runs USING (run_digest)") == (
        "quick",
        code,
    )


@pytest.mark.parametrize("source", ["sol-execbench", "kernelbench"])
def test_a_lone_manifest_is_the_same_row_as_its_upstreams(house, sol, tmp_path, source):
    house.fetch(source, sample=source == "kernelbench")
    digest, count = house.one("SELECT min(run_digest), count(*) FROM runs")
    manifest = lambda digest: house.one("SELECT manifest FROM manifests WHERE digest = $d", d=digest)  # noqa: E731
    run = manifest(digest)
    bundle = {"run": run} | {
        part: manifest(run["spec"][f"{part}Digest"]) for part in ("protocol", "environment")
    }
    run["spec"]["timing"]["latencyNs"]["mean"] *= 1.0
    house("import", write(tmp_path / "run.json", bundle))
    assert house.one("SELECT count(*) FROM runs") == count
    assert house.one("SELECT count(DISTINCT route) FROM provenance WHERE run_digest = $d", d=digest) == 2

    respelled = run | {"spec": run["spec"] | {"observedAt": "2026-07-01 10:00:00+00:00"}}
    assert (
        "2026-07-01T10:00:00.000Z" in house("import", write(tmp_path / "date.json", respelled), status=1).err
    )
    bundle["protocol"]["spec"]["harness"]["name"] = "another"
    assert "it was altered" in house("import", write(tmp_path / "altered.json", bundle), status=1).err


def digest_of(manifest):
    return digest({key: manifest[key] for key in ("apiVersion", "kind", "spec")})


def catalog_of(house, *edits):
    """A catalog of the house's runs, once for each edit. An edit changes a run's manifests in place."""
    manifests = dict(house.rows("SELECT digest, manifest FROM manifests"))
    lines = [("sources", {"id": "s", "slug": "kernelbench", "name": "KernelBench"})]
    for edit, name in itertools.product(edits, house.column("SELECT run_digest FROM runs")):
        run = copy.deepcopy(manifests[name])
        parts = {
            part: copy.deepcopy(manifests[run["spec"][f"{part}Digest"]])
            for part in ("workload", "implementation", "protocol", "environment")
        }
        operation = manifests[parts["workload"]["spec"]["operationSpecDigest"]]
        edit(run=run, **parts)
        ids = {part: digest_of(manifest) for part, manifest in parts.items()}
        run["spec"] |= {f"{part}Digest": value for part, value in ids.items()}
        row = {
            "id": digest_of(run),
            "runDigest": digest_of(run),
            "comparisonKey": comparison_key(run["spec"], parts["workload"]["spec"]),
            "sourceId": "s",
            "workloadId": ids["workload"],
            "implementationId": ids["implementation"],
            "manifest": {"run": run, "protocol": parts["protocol"], "environment": parts["environment"]},
        }
        lines += [
            ("operations", {"id": digest_of(operation), "manifest": operation}),
            (
                "workloads",
                {"id": ids["workload"], "operationId": digest_of(operation), "manifest": parts["workload"]},
            ),
            ("implementations", {"id": ids["implementation"], "manifest": parts["implementation"]}),
            ("benchmark_runs", row),
        ]
    return catalog([{"table": table, "row": row} for table, row in lines])


@pytest.fixture(scope="module")
def kernelbench(tmp_path_factory):
    house = House(tmp_path_factory.mktemp("kernelbench") / "home")
    house.fetch("kernelbench", sample=True)
    return house


def test_kernelbench_rows_are_named_after_their_problems_and_join_ours_under_other_digests(
    kernelbench, house, tmp_path
):
    def rename_inputs_at_a_later_commit(run, workload, **_):
        run["spec"]["observedAt"] = "2026-12-01T00:00:00.000Z"
        workload["spec"]["tensors"] = {
            f"{name}_": value for name, value in workload["spec"]["tensors"].items()
        }

    named = "SELECT external_id, benchmark, implementation FROM runs ORDER BY ALL"
    problems = "SELECT benchmark, aliases FROM problems ORDER BY ALL"
    counts = "SELECT count(*), count(DISTINCT group_key) FROM runs"
    house("import", write(tmp_path / "catalog.zst", catalog_of(kernelbench, rename_inputs_at_a_later_commit)))
    assert house.column("SELECT DISTINCT family FROM runs") == ["kernelbench_baseline_timing_via_kernelindex"]
    for _ in ("alone", "with the repository's rows"):
        assert [house.rows(q) for q in (named, problems, counts)] == [
            kernelbench.rows(q) for q in (named, problems, counts)
        ]
        house.fetch("kernelbench", sample=True)


def test_groups_that_share_a_gpu_and_axes_get_titles_that_say_what_differs(kernelbench, house, tmp_path):
    def variant(dtype, version):
        def edit(workload, environment, **_):
            for tensor in workload["spec"]["tensors"].values():
                tensor["dtype"] = dtype
            environment["spec"]["software"] = {"framework": {"name": "pytorch", "version": version}}

        return edit

    edits = variant("fp32", "2.8"), variant("bf16", "2.8"), variant("bf16", "2.9")
    house("import", write(tmp_path / "catalog.zst", catalog_of(kernelbench, *edits)))
    assert house.column(
        "SELECT DISTINCT title FROM groups WHERE starts_with(title, 'H100_Modal') ORDER BY ALL"
    ) == [
        f"H100_Modal, NVIDIA H100, {end}"
        for end in ("bf16, pytorch 2.8", "bf16, pytorch 2.9", "fp32, pytorch 2.8")
    ]
