"""The regression gate: its verdicts, its statistics, and finding its baseline."""

import shlex
import subprocess
import sys

import pytest
from driver import House
from made_up import write
from made_up_timings import TRITON, google_benchmark, nvbench, nvbench_state, table

from kernelhouse.pipeline import api
from kernelhouse.warehouse import InputError, Warehouse

MAIN = "3f9c2e1" + "0" * 33


def samples(name, size, *times):
    return [(name, size, time) for time in times]


@pytest.fixture
def pair(tmp_path):
    return lambda old, new: (
        write(tmp_path / "b" / "new.csv", new),
        "--against",
        write(tmp_path / "a" / "old.csv", old),
    )


def test_two_files_need_no_warehouse_and_the_worst_comes_first(house, pair):
    old = [
        ("same", 1, 100),
        ("gone", 1, 5),
        ("broke", 1, 5),
        ("@quick|", 1, 2000),
        ("rms", 4096, 12),
        ("slow", 1, 1.5),
    ]
    new = [
        ("same", 1, 105),
        ("added", 1, 5),
        ("broke", 1, "nan"),
        ("@quick|", 1, 999.9),
        ("rms", 4096, 13.4),
        ("slow", 1, 3),
    ]
    old, new = old + samples("jittery", 1, 10, 14, 8, 13, 9), new + samples("jittery", 1, 11, 15, 9, 14, 10)
    files = pair(table(old), table(new))
    assert house("check", *files, status=4).out.splitlines()[:8] == [
        "slow[1]      1.50 µs → 3.00 µs   +100.0%   regressed",
        "rms[4096]    12.0 µs → 13.4 µs    +11.7%   regressed",
        "broke[1]     5.00 µs                       failed: its value is nan",
        "gone[1]      5.00 µs                       missing",
        "jittery[1]   10.0 µs → 11.0 µs    +10.0%   inconclusive: noise could explain it. "
        "About 640 samples a side would settle it",
        "same[1]       100 µs →  105 µs     +5.0%   unchanged",
        "@quick|[1]   2.00 ms → 1.00 ms    -50.0%   improved",
        "added[1]               5.00 µs             new",
    ]
    markdown = house("check", *files, "--format", "markdown", status=4).out
    assert "| rms\\[4096\\] | 12.0 µs | 13.4 µs | +11.7% | regressed |" in markdown
    assert "@\u200bquick\\|" in markdown and markdown.index("<details>") < markdown.index("same")
    result = house("check", *files, "--format", "json", "--tolerance", "150%", status=4).json
    assert (result["verdict"], result["counts"]["failed"]) == ("regressed", 1)
    assert api.check(files[0], files[2], tolerance=0.5).counts["regressed"] == 1
    assert not house.home.root.exists()


def test_rates_count_the_other_way_whatever_tritons_files_are_named(house, pair):
    files = pair(TRITON.encode(), TRITON.replace("1334.25", "1200.5").replace("220.125", "300.5").encode())
    out = house("check", *files, status=4).out
    assert out.startswith("new[2048] Triton   1334 GB/s → 1200 GB/s   +11.1%   regressed")
    assert "-26.7%   improved" in out and "Took new and old for one benchmark" in out


def test_another_machine_or_nothing_paired_is_incomparable(house, pair):
    slower = nvbench(nvbench_state(0, "U8", 0.004), gpus=["Acme Q9"])
    out = house("check", *pair(nvbench(nvbench_state(0, "U8", 0.002)), slower), status=3).out
    assert "measured on Acme Q9, and the baseline on Acme Q1" in out and "regressed" not in out
    assert "--gpu" not in out, "it cannot override the GPU that a file names"
    hosts = pair(*(google_benchmark(("copy/8", time, {}), host_name=f"runner-{time}") for time in (1, 2)))
    assert "check with `--host runner-1`" in house("check", *hosts, status=3).out
    house("check", *hosts, "--host", "runner-1", status=4)
    unpaired = pair(*(table([("a", seed, 1)], "name,seed,time_us") for seed in (1, 2)))
    assert "Columns taken as axes: seed" in house("check", *unpaired, "--allow-missing", status=3).out


def test_input_that_could_hide_a_regression_is_refused(house, pair):
    good = table([("a", 1, 1)])
    for new, options, cause in [
        (good + b"b,1,slow\n", [], "line 3: time_us ('slow')"),
        (table([]), [], "holds no timings"),
        (b"", [], "is empty"),
        (b'{"context": {}, "benchmarks": [', [], "cut off"),
        (good, ["--tolerance", "5"], "such as 5%"),
        (good, ["--tolerance", "nan%"], "must be from 0%"),
        (good, ["--as", "sol-trace"], "google-benchmark"),
        (good, ["--against", "main"], "Import some first"),
    ]:
        assert cause in house("check", *pair(good, new), *options, status=2).err


def test_a_slow_first_sample_hides_no_regression(pair):
    old, new = (table(samples("a", 1, 900, *(time + n / 100 for n in range(9)))) for time in (10, 11))
    assert api.check(*pair(old, new)[::2]).verdict == "regressed"


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Three commits of `main` on one GPU, of which the last broke a benchmark. Another GPU ran the first."""
    folder = tmp_path_factory.mktemp("history")
    house = House(folder / "home")
    rows = [("3f9caaa", "Q1", 10, 1), ("3f9caaa", "Q2", 50, 5), ("77b0d12", "Q1", 8, 1), (MAIN, "Q1", 12, "")]
    for commit, gpu, rms, relu in rows:
        file = write(folder / "t.csv", table([("rms", 4096, rms), ("relu", 1, relu)]))
        house.stage(file, name="main", commit=commit, gpu=gpu)
    for number, times in enumerate([(10, 20), (None, 8), (11, None), (None, 30)]):
        lines = [("scan", name, time) for name, time in zip("ab", times, strict=True) if time]
        house.stage(
            write(folder / "rivals.csv", table(lines, "name,implementation,time_us")), commit=f"c{number}"
        )
    for name, commit, times in [
        ("trunk", "aaaaaaa" + "1" * 33, {"norm": 100, "pool": 10, "conv": 10}),
        ("feature-x", "fff0000", {"norm": 150}),
        ("trunk", "bbbbbbb", {"norm": 130}),
        ("trunk", "bbbbbbb", {"conv": 10}),
        ("trunk", "aaaaaaa", {"norm": 104}),
    ]:
        lines = [(benchmark, "ours", time) for benchmark, time in times.items()]
        house.stage(
            write(folder / "b.csv", table(lines, "name,implementation,time_us")), name=name, commit=commit
        )
    for times in ({"x": 10, "y": 10}, {"z": 10}, {"x": 20}):
        house.stage(write(folder / "n.csv", table(times.items(), "name,time_us")), name="nightly")
    house.publish()
    return house


def test_each_name_has_its_own_history_in_which_a_commit_keeps_its_place(history):
    rows = history("records", "norm", "--format", "json").json
    assert [(row["import_name"], row["step"], row["time_ns"], row["change"]) for row in rows] == [
        ("feature-x", 1, 150_000, None),
        ("trunk", 1, 100_000, None),
        ("trunk", 2, 104_000, pytest.approx(0.04)),
        ("trunk", 3, 130_000, pytest.approx(0.25)),
    ]
    assert "missing" in history("records", "pool").out and "missing" not in history("records", "conv").out


def test_the_board_has_the_newest_commit_of_each_name(history):
    board = "SELECT external_id, latency_ns FROM leaderboard WHERE benchmark = 'norm' ORDER BY rank"
    assert history.rows(board) == [
        ("trunk@bbbbbbb/norm ours", 130_000),
        ("feature-x@fff0000/norm ours", 150_000),
    ]
    records = "SELECT time_ns FROM records WHERE benchmark = 'norm' ORDER BY record_number"
    assert history.column(records) == [100_000, 130_000]


def test_a_gpu_that_was_added_is_new_and_one_that_replaced_another_is_incomparable(history, tmp_path):
    def check(*gpus):
        rows = [(name, size, gpu, 1) for name, size in (("rms", 4096), ("relu", 1)) for gpu in gpus]
        file = write(tmp_path / "new.csv", table(rows, "name,size,gpu,time_us"))
        result = api.check(file, "3f9caaa", home=history.home.root)
        return result.verdict, {
            (line.verdict, line.reason) for line in result.lines if line.machine.gpu == "Q3"
        }

    assert check("Q1", "Q2", "Q3") == ("passed", {("new", "the baseline has no time on Q3")})
    assert check("Q1", "Q3") == ("incomparable", {("incomparable", "measured on Q3, and the baseline on Q2")})


def test_a_launch_that_was_retuned_pairs_with_its_baseline(pair):
    def profile(*launches, capability="9.0"):
        rows = [(n, "k", grid, capability, "Duration", "us", us) for n, (grid, us) in enumerate(launches)]
        return table(rows, "ID,Kernel Name,Grid Size,CC,Metric Name,Metric Unit,Metric Value")

    def verdicts(new):
        result = api.check(*pair(profile((8, 10), (64, 80), (512, 640)), new)[::2], allow_missing=True)
        return [(line.case.label, line.verdict) for line in result.lines]

    assert verdicts(profile((8, 10), (32, 160), (256, 640))) == [
        ("k[32]", "regressed"),
        ("k[8]", "unchanged"),
        ("k[256]", "unchanged"),
    ]
    assert [verdict for _, verdict in verdicts(profile((8, 10), (32, 160)))].count("missing") == 2
    assert ("k[8]", "incomparable") in verdicts(profile((8, 5), capability="10.0"))


@pytest.mark.parametrize(
    ("header", "old", "new", "reason"),
    [
        (
            "Benchmark,Device,Device Name,Skipped,GPU Time (sec)",
            "0,Q1,No,0.25",
            "0,Q1,Yes,",
            "records a crash",
        ),
        ("name,time_us,status", "20,ok", "2,segfault", "status says segfault"),
        ("name,time_us,correct", "20,True", "20,False", "correct says False"),
        ("name,time_ms", "5.2", "0.0", "its time is 0"),
    ],
)
def test_allow_missing_lets_no_failure_through(pair, header, old, new, reason):
    files = pair(*(table([("a", old), ("b", cells)], header) for cells in (old, new)))
    worst = api.check(*files[::2], allow_missing=True).lines[0]
    assert (worst.verdict, worst.fails) == ("failed", True) and reason in worst.reason


def test_columns_that_differ_between_honest_runs_are_no_axes(pair):
    def run(sha, times, header="name,trial,git_sha,temp_c,max_abs_diff,time_us"):
        return table([("a", n, sha, 50 + time, time / 1e4, time) for n, time in enumerate(times)], header)

    old, new = [10.01, 10.92, 10.43, 10.54], [10.95, 10.06, 10.57, 10.48]
    [line] = api.check(*pair(run("abc1234", old), run("def1234", new))[::2]).lines
    assert (line.case.label, line.verdict, line.new.samples) == ("a", "unchanged", 4)
    header = "name,n,mood,x,y,time_us"
    result = api.check(*pair(run("calm", old, header), run("wild", new, header))[::2])
    assert result.verdict == "regressed" and any("--axis-column" in note for note in result.notes)


def test_an_evenly_spaced_x_is_not_taken_for_a_provider(pair):
    rows = [(f"{128 * n:.6f}", f"{n / 7:.6f}", f"{0.020481 * n * n:.6f}") for n in range(1, 7)]
    with pytest.raises(InputError, match="keep could be an x"):
        api.check(*pair(*[table(rows, "N,keep,Triton")] * 2)[::2], unit="ms")


def test_an_import_suggests_a_check_that_reads_the_file_alike(house, tmp_path):
    file = write(tmp_path / "t.csv", table([("a", 1, 2, 3)], "name,n,mood,lap"))
    options = ["--gpu", "Q 1", "--unit", "ms", "--time-column", "lap", "--axis-column", "n"]
    out = house("import", file, "--name", "main", *options).out
    suggested = shlex.split(next(line for line in out.splitlines() if "NEW_FILE" in line))
    assert "1 unchanged" in house("check", file, *suggested[3:]).out


def test_an_open_quote_is_refused_however_far_into_the_file(house, tmp_path):
    rows = [("k" * 4000, 1, 10.5)] * 300 + [('"open', 1, 3), ("b", 1, 4)]
    assert "line 302" in house("import", write(tmp_path / "t.csv", table(rows)), status=2).err


def test_the_baseline_is_every_import_of_the_newest_commit(history, tmp_path):
    def verdicts(against, rows, header="name,implementation,time_us"):
        result = api.check(write(tmp_path / "new.csv", table(rows, header)), against, home=history.home.root)
        return result.baseline, [(line.case.benchmark, line.verdict) for line in result.lines]

    rows = [("norm", "ours", 200), ("conv", "ours", 10)]
    assert verdicts("trunk", rows) == ("trunk at bbbbbbb", [("norm", "regressed"), ("conv", "unchanged")])
    assert verdicts("trunk", rows[1:])[1] == [("norm", "missing"), ("conv", "unchanged")]
    # With no commit, the third file replaced the first, so `y` is not missing for ever.
    assert verdicts("nightly", [("x", 20), ("z", 30)], "name,time_us")[1] == [
        ("z", "regressed"),
        ("x", "unchanged"),
    ]


def test_a_name_means_its_newest_commit_on_that_machine(history, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "main", b"\x7fELF").parent)
    file = write(tmp_path / "new.csv", table([("rms", 4096, 12.1), ("relu", 1, 1)]))

    def against(name, gpu="Q1"):
        result = api.check(file, name, gpu=gpu, home=history.home.root)
        return result.verdict, result.baseline, result.lines[0].old and result.lines[0].old.value

    before = sorted(history.home.root.rglob("*"))
    assert against("main") == against("3F9C2") == ("passed", f"main at {MAIN}", 12_000)
    assert against("main", "Q2") == ("passed", "main at 3f9caaa", 50_000)
    assert against("77b0d12" + "f" * 33) == ("regressed", "main at 77b0d12", 8000)
    assert against("main", "Q3")[0] == against("main", None)[0] == "incomparable"
    assert "check with `--gpu Q1`" in api.check(file, "main", home=history.home.root).reason
    on_a_host = api.check(file, "main", gpu="Q1", host="ci", home=history.home.root)
    assert "import the baseline again, adding `--host ci`" in on_a_host.reason
    for name, cause in [("3f9c", "fits 2 commits"), ("mian", "main at 77b0d12")]:
        with pytest.raises(InputError, match=cause):
            against(name)
    assert sorted(history.home.root.rglob("*")) == before


def test_records_shows_a_benchmark_over_its_commits(history):
    with Warehouse(history.home.root) as warehouse:
        rows = (
            warehouse.records("rms", gpu="Q1").select("commit_id", "time_ns", "change", "best_so_far").rows()
        )
    assert rows == [
        ("3f9caaa", 10_000, None, True),
        ("77b0d12", 8000, pytest.approx(-0.2), True),
        (MAIN, 12_000, 0.5, False),
    ]
    assert "+50.0%" in history("records", "rms").out and "now fails" in history("records", "relu").out
    # The commit is no facet, and the board has the latest.
    assert history.rows(
        "SELECT hardware, latency_ns FROM leaderboard WHERE benchmark = 'rms' ORDER BY ALL"
    ) == [
        ("Q1", 12_000),
        ("Q2", 50_000),
    ]


def test_where_the_latest_run_ranks_the_last_record_is_todays_leader(history):
    records = "SELECT implementation, time_ns FROM records WHERE benchmark = $name ORDER BY record_number"
    # b passes a, a's slower rerun changes nothing, and b's hands the lead to it.
    assert history.rows(records, name="scan") == [("a", 10_000), ("b", 8000), ("a", 11_000)]
    current = "SELECT run_digest FROM records WHERE held_until IS NULL ORDER BY ALL"
    assert history.column(current) == history.column(
        "SELECT run_digest FROM leaderboard WHERE rank = 1 ORDER BY ALL"
    )


def test_it_loads_nothing_slow(history, tmp_path):
    file = write(tmp_path / "new.csv", table([("rms", 4096, 12), ("relu", 1, 1)]))
    command = [
        "-X",
        "importtime",
        "-m",
        "kernelhouse.pipeline.start",
        "check",
        file,
        "--against",
        "main",
        "--gpu",
        "Q1",
    ]
    done = subprocess.run(
        [sys.executable, *command], env=history.environment, capture_output=True, text=True, check=True
    )
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "orjson" in modules and not modules & {
        "pydantic",
        "polars",
        "pyarrow",
        "numpy",
        "scipy",
        "requests",
    }
