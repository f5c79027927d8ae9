import random

import pytest
from driver import House
from made_up import cg_campaign, cg_worker, write

REPRODUCTIONS = "FROM reproductions p JOIN cg_runs r USING (run_digest)"


def noisy_worker(rng):
    """Three candidates under one load, which varies far more than they differ."""
    load = [rng.uniform(1e6, 2e6) for _ in range(30)]
    factors = {"native": 1, "numpy-out": 1.03, "twin": 1}
    samples = {
        name: [round(ns * factor * rng.uniform(0.998, 1.002)) for ns in load]
        for name, factor in factors.items()
    }
    return cg_worker(samples, iterations={"twin": 71})


def campaign_of_two_refreshes():
    campaign = cg_campaign(
        *(cg_worker({"native": [ns], "numpy-out": [900]}) for ns in (300, 100)), id="refresh"
    )
    unrestarted = campaign["workers"][1]
    unrestarted["configuration"] += "-refresh0"
    unrestarted["spec"]["solver"]["residual_refresh"] = 0
    return campaign


def workers_with_a_failed_gate():
    forward, reverse = (cg_worker({"native": [100], "bad": [50], "absent": []}) for _ in range(2))
    reverse["cases"][0]["results"][1] |= {
        "status": "invalid",
        "reason": "residual too large",
        "round_elapsed_ns": [],
    }
    for worker in (forward, reverse):
        worker["cases"][0]["results"][2] |= {"status": "ineligible", "reason": "no GPU"}
    return forward, reverse


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """The published baseline, an artifact, and a campaign or two for each test."""
    folder, rng = tmp_path_factory.mktemp("cg"), random.Random(0)
    uneven = cg_worker({"native": [100, 200, 900]}), cg_worker({"native": [400, 400, 400]})
    odd = {"zero": [0], "negative": [-5], "text": ["soon"], "empty": []}
    campaigns = {
        "two": [noisy_worker(rng), noisy_worker(rng)],
        "one": [noisy_worker(rng)],
        "first": uneven,
        "second": uneven,
        "gate": workers_with_a_failed_gate(),
        "odd": [cg_worker({"native": [100], **odd})],
    }
    for id, workers in campaigns.items():
        write(folder / "results" / f"{id}.json", cg_campaign(*workers, id=id))
    write(folder / "results" / "refresh.json", campaign_of_two_refreshes())
    write(folder / "results" / "artifact.json", cg_worker({"native": [400, 800, 1200]}, repetitions=4))
    house = House(folder / "home")
    house.fetch("cg-baseline", publish=False)
    house.load(folder / "results")
    return house


def compare(house, a, b, status=0):
    digests = [
        house.one("SELECT run_digest FROM runs WHERE external_id LIKE $id", id=name) for name in (a, b)
    ]
    return house("compare", *digests, "--format", "json", status=status).json


def test_the_published_rows_give_the_reports_own_summary(imported):
    assert imported.one(
        "SELECT count(*), count(DISTINCT configuration), count(DISTINCT group_key) FROM cg_runs "
        "WHERE source = 'cg-baseline'"
    ) == (668, 54, 218)
    assert imported.rows("""
        SELECT CASE WHEN configuration LIKE '%sparse-solvers%' THEN 'strategy' ELSE device END,
               count(*) FILTER (latency_ns > peer_latency_ns), count(*)
        FROM cg_speedups WHERE source = 'cg-baseline' GROUP BY ALL ORDER BY ALL""") == [
        ("cpu", 45, 288),
        ("cuda", 8, 144),
        ("strategy", 25, 80),
    ]
    assert imported.one(
        "SELECT DISTINCT preconditioner, restarts FROM cg_runs WHERE candidate = 'scipy-pcg'"
    ) == ("jacobi", None)


def test_paired_rounds_see_a_small_difference_through_large_shared_noise(imported):
    slower, tie = (compare(imported, f"two/%/{name}", "two/%/native") for name in ("numpy-out", "twin"))
    assert (slower["verdict"], slower["interval_basis"], slower["same_work"]) == (
        "slower",
        "paired bootstrap",
        True,
    )
    assert 1.02 < slower["ratio_low"] < slower["ratio"] < slower["ratio_high"] < 1.04
    assert (tie["verdict"], tie["same_work"]) == ("tie", False)
    assert (
        imported.one("SELECT count(*) FROM leaderboard WHERE within_noise AND external_id LIKE 'two/%'") == 1
    )
    # One process cannot show how much the next would differ.
    assert compare(imported, "one/%/numpy-out", "one/%/native")["verdict"] == "tie"
    assert imported.rows(
        "SELECT campaign, speedup_low > 1 FROM cg_speedups WHERE peer = 'numpy-out' "
        "AND campaign IN ('one', 'two') ORDER BY ALL"
    ) == [("one", False), ("two", True)]


def test_campaigns_are_never_pooled_and_only_work_counts_meet_the_published_ones(imported):
    assert (
        imported.rows("SELECT latency_ns, evidence FROM cg_runs WHERE campaign IN ('first', 'second')")
        == [(300, "controlled")] * 2
    )
    assert [d["facet"] for d in compare(imported, "first/%", "second/%", status=3)["differences"]] == [
        "campaign"
    ]
    published = "%/cpu-release-cpu-dense-f64-v1-none-prepared-fused1-host/dense-1024/native"
    assert [d["facet"] for d in compare(imported, "first/%", published, status=3)["differences"]] == [
        "campaign",
        "configuration",
        "host",
    ]
    assert imported.column(f"SELECT p.same_work {REPRODUCTIONS} WHERE r.campaign IN ('first', 'second')") == [
        True,
        True,
    ]


def test_another_refresh_is_another_group_and_no_reproduction(imported):
    assert imported.rows(
        "SELECT refresh, speedup FROM cg_speedups WHERE campaign = 'refresh' ORDER BY ALL"
    ) == [
        (0, 9),
        (50, 3),
    ]
    assert imported.column(f"SELECT DISTINCT refresh {REPRODUCTIONS} WHERE r.campaign = 'refresh'") == [50]


def test_a_failed_gate_is_stored_as_failed_and_an_ineligible_candidate_is_listed(imported):
    assert imported.rows(
        "SELECT candidate, status, latency_ns, reason FROM cg_runs WHERE campaign = 'gate' ORDER BY ALL"
    ) == [
        ("bad", "incorrect_numerical", None, "residual too large"),
        ("native", "passed", 100, None),
    ]
    assert imported.one("SELECT detail FROM notices") == "absent could not run on bench-box: no GPU"


def test_a_cgbench_artifact_is_reported_and_its_samples_are_totals(imported):
    assert imported.one(
        "SELECT latency_ns, evidence, observed_at FROM cg_runs WHERE source = 'cg-local' AND latency_ns = 200"
    ) == (200, "reported", None)


def test_a_later_format_is_refused(house, tmp_path):
    assert (
        "Upgrade"
        in house("import", write(tmp_path / "r.json", cg_campaign() | {"format_version": 2}), status=2).err
    )


def test_local_runs_do_not_displace_the_h100_sample(house):
    house.fetch("cg-local", sample=True, publish=False)
    house(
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


def test_a_bad_sample_is_a_reject(imported):
    places = [
        locator.split(" ", 1)[1] for locator in imported.column("SELECT locator FROM rejects ORDER BY ALL")
    ]
    assert places == [f"workers[0] cases[0].results[{index}]" for index in (1, 2, 3, 4)]
    assert imported.column("SELECT candidate FROM cg_runs WHERE campaign = 'odd'") == ["native"]
