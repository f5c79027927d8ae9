"""One home and one page with something in every section, and one tab on it at each width."""

import json

import pytest
from browser import CHROMIUM, DESKTOP, PHONE, chromium, offline_page
from fake_sol import FakeSol, submission
from made_up import Repository, baseline, evaluation, problem, sample, write
from made_up_evaluations import candidate, judged
from made_up_reruns import audited, rerun, timed
from made_up_timings import table
from playwright.sync_api import expect
from report_reader import HOSTILE, RIVAL, Reader

from kernelhouse.sources.reruns.result_files import BUNDLED

expect.set_options(timeout=120_000)


def stage_own_files(house, folder):
    # Four problems with 8 ms baselines: 4×, 1.6× and 0.5× as fast, and one wrong.
    # Problem 23 has no baseline, and the bundled audit finds that zeros pass it.
    write(folder / "run/eval_results.json", evaluation(2.0, 5.0, 16.0, None) | {"23": [sample(1.0)]})
    write(folder / "run/baseline_time_torch.json", baseline(*[8.0] * 4))
    house.stage(folder / "run", level=1, name=HOSTILE)
    # Compiling gains 1.99497×, nothing, 2% and 0.5×.
    write(folder / "box/baseline_time_torch.json", baseline(3.97, 2.0, 2.04, 1.0))
    write(folder / "box/baseline_time_torch_compile_inductor_default.json", baseline(1.99, 2.0, 2.0, 2.0))
    house.stage(folder / "box")
    for commit, slowest in (("aaa1111", 30.0), ("bbb2222", 36.0)):
        rows = [("gemm", n, n, n, "bf16", us) for n, us in ((512, 4.0), (1024, 9.0), (2048, slowest))]
        file = write(folder / f"{commit}.csv", table(rows, "name,m,n,k,dtype,time_us"))
        house.stage(file, name="nightly-tuning", commit=commit, gpu="NVIDIA H100 PCIe")
    for name, commit, times in [
        ("main", "ccc3333", {"pad": 100, "flip": 5, "roll": 5}),
        ("feature-x", "ddd4444", {"pad": 150}),
        ("main", "eee5555", {"pad": 110, "flip": "OOM"}),
    ]:
        house.stage(write(folder / "ops.csv", table(times.items(), "name,time_us")), name=name, commit=commit)


def prepare_full(house, folder):
    sol = FakeSol()
    sol.submissions.append(submission(15, HOSTILE, 0.95, 0.008, day=9))
    # Enough entrants to put the last behind "Show all".
    sol.submissions += [
        submission(100 + n, f"team {n}", 0.5 - n / 100, 0.05 + n / 1000, kernel_id=2, day=5)
        for n in range(14)
    ]
    sol.submissions.append(submission(68719, RIVAL, 0.2, 0.09, kernel_id=2, day=6))
    # The site counts fewer of this kernel's submissions than it serves.
    sol.intercept = lambda handler, reply: (
        json.dumps(reply).replace('"submission_count": 16', '"submission_count": 3').encode()
        if handler.path.startswith("/kernels")
        else None
    )
    house.set(sol_url=sol.url)
    try:
        house.fetch("sol-execbench", "cg-baseline", "kernelbench-local", "pyc-local", publish=False)
    finally:
        sol.close()
    stage_own_files(house, folder)
    house.fetch("kernelbench", "pyc", sample=True)
    house("note", "submission/13", HOSTILE + "\u202e", "--kind", "not-reproduced")


@pytest.fixture(scope="session")
def full(shared_home):
    return shared_home(prepare_full)


@pytest.fixture(scope="session")
def report(full):
    return full.home.report


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def tabs(browser, report):
    with (
        offline_page(browser, report, viewport=DESKTOP) as desktop,
        offline_page(browser, report, viewport=PHONE, color_scheme="dark") as phone,
    ):
        yield {"desktop": Reader(desktop, report), "phone": Reader(phone, report)}


@pytest.fixture(params=["desktop", "phone"])
def reader(request, tabs):
    """Each test that takes it runs at both widths."""
    return tabs[request.param]


@pytest.fixture
def desktop(tabs):
    return tabs["desktop"]


def prepare_troubled(house, folder):
    """Bad results among good ones, each where an order by name or by date would hide it."""
    repository = Repository(folder / "repository")
    files = {f"KernelBench/level1/{n}_Problem.py": problem(1024) for n in range(1, 6)}
    files["results/timing/same/baseline_time_torch.json"] = baseline(*[8.0] * 5)
    files["results/timing/other/baseline_time_torch.json"] = baseline(8.0, 8.0, gpu="NVIDIA A10")
    repository.commit("2026-01-01", files)
    house.set(kernelbench_repo=repository.path).fetch("kernelbench", "pyc-local", publish=False)
    house.fetch("pyc", sample=True, publish=False)
    house.stage(BUNDLED / "pyc-h100.json", host="second-name")
    reruns = [timed(n, 8 * ratio) for n, ratio in enumerate((1.0, 1.2, 1.05, 0.4, 2.0), 1)]
    reruns[0] |= audited(zeros_pass=True)
    for host in ("first-name", "lab"):
        house.stage(write(folder / "rerun.json", rerun("kernelbench", *reruns)), host=host)

    write(folder / "run/eval_results.json", evaluation(2.0, 0.5, 16.0, 0.1) | {"5": ["unreadable"]})
    write(folder / "run/baseline_time_torch.json", baseline(*[8.0] * 4))
    house.stage(folder / "run", level=1, name="imported")
    kernels = [
        candidate(1, 3.0),
        candidate(2, 0.5),
        candidate(3, 2.0, flags=["tf32"]),
        candidate(4, "compile_error"),
        candidate(5, "wrong", reason="first line\nsecond line"),
    ]
    house.stage(write(folder / "judged.json", judged(*kernels)))
    for step, commit in enumerate(("aaa1111", "bbb2222")):
        rows = [(name, "only", 10 + step) for name in ("add", "copy", "fill", "pad")]
        rows += [("scan", f"impl{n}", 10 + step * n) for n in range(10)]
        file = write(folder / "ops.csv", table(rows, "name,implementation,time_us"))
        house.stage(file, name="main", commit=commit)
    house.publish()
    run = house.one("SELECT run_digest FROM replications WHERE ratio = 2")
    house.note(run, "Ran it twice.\r\nBoth were <b>slower</b>\x1b.", "not-reproduced")
    house.note(run, "A later comment")
    house.publish(outputs=True)


@pytest.fixture(scope="session")
def troubled(shared_home):
    return shared_home(prepare_troubled)
