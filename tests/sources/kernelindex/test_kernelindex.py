import hashlib

import pytest
from made_up import catalog, catalog_rows, write


@pytest.fixture
def rows():
    return catalog_rows({"quick": 1e-05, "slow": 2.5e-05})


def runs_of(rows):
    return [line["row"] for line in rows if line["table"] == "benchmark_runs"]


def serve(house, sol, content, **changes):
    pointer = {"url": f"{sol.url}/catalog.zst", "sha256": hashlib.sha256(content).hexdigest()} | changes
    sol.files |= {"/latest.json": pointer, "/catalog.zst": content}
    return house.set(kernelindex_url=f"{sol.url}/latest.json").fetch("kernelindex")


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


def test_a_catalog_with_the_wrong_hash_or_a_local_address_is_refused(house, sol, rows, tmp_path, monkeypatch):
    monkeypatch.setattr("kernelhouse.sources.base.http.ATTEMPTS", 2)
    assert "SHA-256" in serve(house, sol, catalog(rows), sha256="0" * 64).errors[0]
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
    serve(house, sol, catalog(rows))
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
