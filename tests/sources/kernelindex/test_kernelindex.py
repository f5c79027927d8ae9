import copy
import hashlib
import itertools
from contextlib import closing

import pytest
from driver import House
from fake_sol import FakeSol
from made_up import catalog, catalog_rows, write

from kernelhouse.pipeline.ingest import fetch
from kernelhouse.warehouse.model.canonical import digest
from kernelhouse.warehouse.model.manifest import comparison_key

KERNELBENCH = "source = 'kernelbench'"


@pytest.fixture
def rows():
    return catalog_rows({"quick": 1e-05, "slow": 2.5e-05})


def runs_of(rows):
    return [line["row"] for line in rows if line["table"] == "benchmark_runs"]


def serve(house, sol, content, **changes):
    pointer = {"url": f"{sol.url}/catalog.zst", "sha256": hashlib.sha256(content).hexdigest()} | changes
    sol.files |= {"/latest.json": pointer, "/catalog.zst": content}
    return house.set(kernelindex_url=f"{sol.url}/latest.json").fetch("kernelindex", publish=False)


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    """Two catalogs. The second has a new leader, retracts one row and supersedes another."""
    seconds = {"quick": 1e-05, "slow": 2.5e-05, "retracted": 3e-05, "superseded": 4e-05}
    with closing(FakeSol()) as sol:
        house = House(tmp_path_factory.mktemp("contest") / "home")
        serve(house, sol, catalog(catalog_rows(seconds)))
        rows = catalog_rows(seconds | {"quickest": 8.5e-06})
        runs = {row["id"]: row for row in runs_of(rows)}
        runs["retracted"]["retractedAt"], runs["slow"]["supersedesId"] = "2026-09-01", "superseded"
        serve(house, sol, catalog(rows))
    house.publish()
    return house


def test_scores_in_seconds_rank_lowest_first_and_are_no_latency(contest):
    assert contest.rows(
        "SELECT implementation, score, latency_ns, benchmark, code_url FROM leaderboard ORDER BY rank"
    ) == [
        (name, seconds, None, "small-gemm", f"https://example.org/code/{name}")
        for name, seconds in (("quickest", 8.5e-06), ("quick", 1e-05), ("slow", 2.5e-05))
    ]
    assert contest.one("SELECT DISTINCT source, route, licence FROM provenance") == (
        "contest",
        "kernelindex",
        "Contest terms",
    )
    assert contest("compare", "slow", "quick", "--format", "json").json["ratio"] == pytest.approx(2.5)
    assert "(quickest): 10 µs became 8.5 µs." in contest("changes").out
    records = contest("records", "small-gemm").out
    assert "8.5 µs" in records and "score" not in records


def test_a_retracted_or_superseded_row_is_kept_and_not_ranked(contest):
    codes = ["retracted", "superseded"]
    findings = "SELECT implementation, code FROM findings JOIN runs USING (run_digest) ORDER BY ALL"
    assert contest.rows(findings) == [(code, code) for code in codes]
    assert not set(codes) & set(contest.column("SELECT implementation FROM leaderboard"))


def test_a_catalog_with_the_wrong_hash_or_a_local_address_is_refused(house, sol, rows, tmp_path, monkeypatch):
    monkeypatch.setattr("kernelhouse.sources.base.http.ATTEMPTS", 2)
    local = write(tmp_path / "catalog.zst", catalog(rows))
    for changes, cause in [({"sha256": "0" * 64}, "SHA-256"), ({"url": local.as_uri()}, "not a web address")]:
        snapshot = serve(house, sol, catalog(rows), **changes)
        with house.home.writing():
            assert cause in snapshot.errors[0] and fetch.stage(house.home, snapshot).records == 0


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
    [file] = house.stage(write(tmp_path / "catalog.jsonl.zst", catalog(rows))).files
    assert [run["implementation"] for run in file.staged.preview] == ["slow"]
    [reject] = file.staged.rejects
    assert reject["locator"].endswith(" line 6") and "recomputes to" in reject["reason"]


@pytest.fixture(scope="module")
def upstreams(tmp_path_factory):
    with closing(FakeSol()) as sol:
        house = House(tmp_path_factory.mktemp("upstreams") / "home").set(sol_url=sol.url)
        house.fetch(publish=False)
    house.fetch("kernelbench", sample=True)
    return house


def test_a_lone_manifest_is_the_same_row_as_its_upstreams(upstreams, house, tmp_path):
    manifests = dict(upstreams.rows("SELECT digest, manifest FROM manifests"))
    digests = upstreams.column("SELECT min(run_digest) FROM runs GROUP BY source")
    house.copy_of(upstreams)
    for number, name in enumerate(digests):
        run = manifests[name]
        bundle = {"run": run} | {
            part: copy.deepcopy(manifests[run["spec"][f"{part}Digest"]])
            for part in ("protocol", "environment")
        }
        run["spec"]["timing"]["latencyNs"]["mean"] *= 1.0
        assert not house.stage(write(tmp_path / f"{number}.json", bundle)).failures

        respelled = run | {"spec": run["spec"] | {"observedAt": "2026-07-01 10:00:00+00:00"}}
        assert "2026-07-01T10:00:00.000Z" in house.stage(write(tmp_path / "date.json", respelled)).failures[0]
        bundle["protocol"]["spec"]["harness"]["name"] = "another"
        assert "it was altered" in house.stage(write(tmp_path / "altered.json", bundle)).failures[0]
    house.publish()
    assert house.one("SELECT count(*) FROM runs") == upstreams.one("SELECT count(*) FROM runs")
    routes = "SELECT count(DISTINCT route) FROM provenance WHERE run_digest = $digest"
    assert [house.one(routes, digest=name) for name in digests] == [2, 2]


def digest_of(manifest):
    return digest({key: manifest[key] for key in ("apiVersion", "kind", "spec")})


def catalog_of(house, *edits):
    """A catalog of the house's KernelBench runs, once for each edit, which changes a run's manifests."""
    manifests = dict(house.rows("SELECT digest, manifest FROM manifests"))
    lines = [("sources", {"id": "s", "slug": "kernelbench", "name": "KernelBench"})]
    names = house.column(f"SELECT run_digest FROM runs WHERE {KERNELBENCH}")
    for edit, name in itertools.product(edits, names):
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


def test_kernelbench_rows_are_named_after_their_problems_and_join_ours_under_other_digests(
    upstreams, house, tmp_path
):
    def rename_inputs_at_a_later_commit(run, workload, **_):
        run["spec"]["observedAt"] = "2026-12-01T00:00:00.000Z"
        workload["spec"]["tensors"] = {
            f"{name}_": value for name, value in workload["spec"]["tensors"].items()
        }

    def contents(house):
        return [
            house.rows(f"SELECT {what} WHERE {KERNELBENCH} ORDER BY ALL")
            for what in (
                "external_id, benchmark, implementation FROM runs",
                "benchmark, aliases FROM problems",
                "count(*), count(DISTINCT group_key) FROM runs",
            )
        ]

    house.load(write(tmp_path / "catalog.zst", catalog_of(upstreams, rename_inputs_at_a_later_commit)))
    assert house.column("SELECT DISTINCT family FROM runs") == ["kernelbench_baseline_timing_via_kernelindex"]
    assert contents(house) == contents(upstreams)
    house.fetch("kernelbench", sample=True)
    assert contents(house) == contents(upstreams)


def test_groups_that_share_a_gpu_and_axes_get_titles_that_say_what_differs(upstreams, house, tmp_path):
    def variant(dtype, version):
        def edit(workload, environment, **_):
            for tensor in workload["spec"]["tensors"].values():
                tensor["dtype"] = dtype
            environment["spec"]["software"] = {"framework": {"name": "pytorch", "version": version}}

        return edit

    edits = variant("fp32", "2.8"), variant("bf16", "2.8"), variant("bf16", "2.9")
    house.load(write(tmp_path / "catalog.zst", catalog_of(upstreams, *edits)))
    assert house.column(
        "SELECT DISTINCT title FROM groups WHERE starts_with(title, 'H100_Modal') ORDER BY ALL"
    ) == [
        f"H100_Modal, NVIDIA H100, {end}"
        for end in ("bf16, pytorch 2.8", "bf16, pytorch 2.9", "fp32, pytorch 2.8")
    ]
