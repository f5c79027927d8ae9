import random

from made_up import cg_campaign, cg_worker, write


def compare(house, a, b, status=0):
    digests = [
        house.one("SELECT run_digest FROM runs WHERE external_id LIKE $id", id=name) for name in (a, b)
    ]
    return house("compare", *digests, "--format", "json", status=status).json


def test_the_published_rows_give_the_reports_own_summary(house):
    house.fetch("cg-baseline")
    assert house.one(
        "SELECT count(*), count(DISTINCT configuration), count(DISTINCT group_key) FROM cg_runs"
    ) == (668, 54, 218)
    assert house.rows("""
        SELECT CASE WHEN configuration LIKE '%sparse-solvers%' THEN 'strategy' ELSE device END,
               count(*) FILTER (latency_ns > peer_latency_ns), count(*)
        FROM cg_speedups GROUP BY ALL ORDER BY ALL""") == [
        ("cpu", 45, 288),
        ("cuda", 8, 144),
        ("strategy", 25, 80),
    ]
    assert house.one(
        "SELECT DISTINCT preconditioner, restarts FROM cg_runs WHERE candidate = 'scipy-pcg'"
    ) == ("jacobi", None)


def test_paired_rounds_see_a_small_difference_through_large_shared_noise(house, tmp_path):
    rng = random.Random(0)

    def worker():
        load = [rng.uniform(1e6, 2e6) for _ in range(30)]
        factors = {"native": 1, "numpy-out": 1.03, "twin": 1}
        samples = {
            name: [round(ns * factor * rng.uniform(0.998, 1.002)) for ns in load]
            for name, factor in factors.items()
        }
        return cg_worker(samples, iterations={"twin": 71})

    write(tmp_path / "results" / "two.json", cg_campaign(worker(), worker(), id="two"))
    write(tmp_path / "results" / "one.json", cg_campaign(worker(), id="one"))
    house("import", tmp_path / "results")
    slower, tie = (compare(house, f"two/%/{name}", "two/%/native") for name in ("numpy-out", "twin"))
    assert (slower["verdict"], slower["interval_basis"], slower["same_work"]) == (
        "slower",
        "paired bootstrap",
        True,
    )
    assert 1.02 < slower["ratio_low"] < slower["ratio"] < slower["ratio_high"] < 1.04
    assert (tie["verdict"], tie["same_work"]) == ("tie", False)
    assert house.one("SELECT count(*) FROM leaderboard WHERE within_noise AND external_id LIKE 'two/%'") == 1
    # One process cannot show how much the next would differ.
    assert compare(house, "one/%/numpy-out", "one/%/native")["verdict"] == "tie"
    assert house.rows(
        "SELECT campaign, speedup_low > 1 FROM cg_speedups WHERE peer = 'numpy-out' ORDER BY ALL"
    ) == [("one", False), ("two", True)]


def test_campaigns_are_never_pooled_and_only_work_counts_meet_the_published_ones(house, tmp_path):
    house.fetch("cg-baseline", publish=False)
    for id in ("first", "second"):
        workers = cg_worker({"native": [100, 200, 900]}), cg_worker({"native": [400, 400, 400]})
        write(tmp_path / "results" / f"{id}.json", cg_campaign(*workers, id=id))
    house("import", tmp_path / "results")
    assert (
        house.rows("SELECT latency_ns, evidence FROM cg_runs WHERE source = 'cg-local'")
        == [(300, "controlled")] * 2
    )
    assert [d["facet"] for d in compare(house, "first/%", "second/%", status=3)["differences"]] == [
        "campaign"
    ]
    published = "%/cpu-release-cpu-dense-f64-v1-none-prepared-fused1-host/dense-1024/native"
    assert [d["facet"] for d in compare(house, "first/%", published, status=3)["differences"]] == [
        "campaign",
        "configuration",
        "host",
    ]
    assert house.column("SELECT same_work FROM reproductions") == [True, True]


def test_another_refresh_is_another_group_and_no_reproduction(house, tmp_path):
    house.fetch("cg-baseline", publish=False)
    campaign = cg_campaign(*(cg_worker({"native": [ns], "numpy-out": [900]}) for ns in (300, 100)))
    unrestarted = campaign["workers"][1]
    unrestarted["configuration"] += "-refresh0"
    unrestarted["spec"]["solver"]["residual_refresh"] = 0
    house("import", write(tmp_path / "results.json", campaign))
    assert house.rows("SELECT refresh, speedup FROM cg_speedups WHERE source = 'cg-local' ORDER BY ALL") == [
        (0, 9),
        (50, 3),
    ]
    assert house.column("SELECT DISTINCT refresh FROM reproductions JOIN cg_runs USING (run_digest)") == [50]


def test_a_failed_gate_is_stored_as_failed_and_an_ineligible_candidate_is_listed(house, tmp_path):
    forward, reverse = (cg_worker({"native": [100], "bad": [50], "absent": []}) for _ in range(2))
    reverse["cases"][0]["results"][1] |= {
        "status": "invalid",
        "reason": "residual too large",
        "round_elapsed_ns": [],
    }
    for worker in (forward, reverse):
        worker["cases"][0]["results"][2] |= {"status": "ineligible", "reason": "no GPU"}
    house("import", write(tmp_path / "results.json", cg_campaign(forward, reverse)))
    assert house.rows("SELECT candidate, status, latency_ns, reason FROM cg_runs ORDER BY ALL") == [
        ("bad", "incorrect_numerical", None, "residual too large"),
        ("native", "passed", 100, None),
    ]
    assert house.one("SELECT detail FROM notices") == "absent could not run on bench-box: no GPU"


def test_a_cgbench_artifact_is_reported_and_its_samples_are_totals(house, tmp_path):
    house("import", write(tmp_path / "artifact.json", cg_worker({"native": [400, 800, 1200]}, repetitions=4)))
    assert house.one("SELECT latency_ns, evidence, observed_at FROM cg_runs") == (200, "reported", None)


def test_a_later_format_is_refused(house, tmp_path):
    assert (
        "Upgrade"
        in house("import", write(tmp_path / "r.json", cg_campaign() | {"format_version": 2}), status=2).err
    )


def test_local_runs_do_not_displace_the_h100_sample(house):
    house.fetch("cg-local", sample=True, publish=False)
    house.process(
        "bench", "--case", "dense-64", "--rounds", "2", "--candidates", "native,numpy-out", "--host", "here"
    )
    assert house.rows(
        "SELECT DISTINCT device, is_sample, evidence, 'H100' IN hardware FROM cg_runs ORDER BY ALL"
    ) == [
        ("cpu", False, "controlled", False),
        ("cuda", True, "controlled", True),
    ]
    assert house.one("SELECT peer, speedup FROM cg_speedups WHERE host = 'here'")[0] == "numpy-out"
    assert house.one("SELECT count(*) FROM rejects") == 0


def test_a_bad_sample_is_a_reject(house, tmp_path):
    odd = {"zero": [0], "negative": [-5], "text": ["soon"], "empty": []}
    house("import", write(tmp_path / "r.json", cg_campaign(cg_worker({"native": [100], **odd}))))
    places = [
        locator.split(" ", 1)[1] for locator in house.column("SELECT locator FROM rejects ORDER BY ALL")
    ]
    assert places == [f"workers[0] cases[0].results[{index}]" for index in (1, 2, 3, 4)]
    assert house.column("SELECT candidate FROM cg_runs") == ["native"]
