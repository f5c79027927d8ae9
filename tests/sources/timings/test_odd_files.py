"""Files that are easily misread: other tools' tables, equal names, and what version 0.2 archived."""

import json
import re
from pathlib import Path

import pytest
from made_up import json_lines
from made_up_timings import google_benchmark, nvbench, nvbench_state, table

from kernelhouse.sources.base import sniffing
from kernelhouse.sources.base.reading import Document
from kernelhouse.sources.registry import FORMATS
from kernelhouse.sources.timings.formats import READERS, read_import
from kernelhouse.warehouse.errors import InputError
from kernelhouse.warehouse.storage.archive import Archive

ODD = Path(__file__).parent / "odd"
# What version 0.2 stored with each file that it imported. It was given --unit ms where it asked for a unit.
IMPORTED_BY_0_2 = json.loads((ODD.parent / "imported-by-0.2.json").read_text())
H100 = "NVIDIA H100 PCIe"


def read(source, **options):
    """As `check` reads it. `import` must choose the same reader."""
    content = source.read_bytes() if isinstance(source, Path) else source
    document = Document(Path("file"), content.encode() if isinstance(content, str) else content)
    reader = sniffing.choose(document, READERS, options)
    if not options.keys() & {"format", "time_column"}:
        assert [format.id for format in FORMATS.values() if format.claims(document)] == [reader.id]
    file = reader.read(document.content, {"benchmark": "file"} | options)
    assert not file.rejects
    return file


def microseconds(file):
    """Each timing's value, or why it has none."""
    return {
        t.case.label: round(t.summary().value / 1e3, 6) if t.summary() else t.failure
        for t in file.timings.values()
    }


def axes(file):
    return [dict(case.axes) for case, _ in file.timings]


@pytest.mark.parametrize(
    ("name", "options", "right"),
    [
        ("single/nsight-compute.csv", {}, [20]),
        ("single/liger.csv", {}, [500]),
        ("single/pytest-benchmark.json", {}, [250]),
        ("single/two-times.csv", {"time_column": "run_ms"}, [20, 80]),
        ("single/hash-names.csv", {}, [4.67, 5, 1]),
        ("single/version-axis.csv", {}, [4.67, 9]),
        ("nvbench-csv/old.csv", {}, [10, 40]),
        ("nvbench-csv/new.csv", {}, [20, 80]),
        ("nsight-systems/old.csv", {}, [60, 20]),
        ("nsight-systems/new.csv", {}, [120, 40]),
        ("cutlass/old.csv", {}, [500]),
        ("cutlass/new.csv", {}, [250]),
        ("hand-made/old.csv", {}, [250, 1250]),
        ("hand-made/new.csv", {}, [500, 2500]),
        ("iterations-column/new.csv", {}, [10, 1000]),
        ("equal-names/new.json", {}, [10, 1500]),
        ("iterations-argument/new.json", {}, [15.15, 30, 165]),
        ("long-name/new.json", {}, [20, 60]),
        ("repeated-state/new.json", {}, [20, 20.2, 20]),
        ("text-x/new/sweep.csv", {"format": "triton"}, [30.48]),
        (
            "fractional-x/new/sweep.csv",
            {"format": "triton", "unit": "ms", "axis_columns": ["N", "p"]},
            [20.48, 13.312, 120.48, 113.312, 920.48, 213.312],
        ),
    ],
)
def test_each_file_gives_its_right_times(name, options, right):
    assert list(microseconds(read(ODD / name, **options)).values()) == right


@pytest.mark.parametrize(
    "folder",
    [
        *("nvbench-csv", "nsight-systems", "cutlass", "hand-made", "iterations-column", "device-number"),
        *("visible-cards", "equal-names", "iterations-argument", "repeated-state", "nvbench-throttled"),
    ],
)
def test_the_two_sides_of_a_pair_have_the_same_benchmarks(folder):
    new, old = map(read, sorted((ODD / folder).iterdir()))
    assert new.timings.keys() == old.timings.keys()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("single/two-times.csv", [], "setup_ms and run_ms. Choose one with --time-column"),
        (
            "single/two-times.csv",
            ["--time-column", "ms"],
            "ms is none of its columns, which are input, variant",
        ),
        ("single/two-times.csv", ["--time-column", "run_ms", "--axis-column", "n"], "none of its columns"),
        ("single/open-quote.csv", [], "line 3 .* quote that is not closed"),
        ("single/thousands-utf16.txt", [], "12.345 is ambiguous: with 1.024 beside it"),
        ("single/thousands-semicolon.csv", [], "12,345 is ambiguous: with 1,024 beside it"),
        ("fractional-x/new/sweep.csv", ["--as", "triton", "--unit", "ms"], "p could be an x or a provider"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(house, name, options, cause):
    assert re.search(cause, house("import", ODD / name, *options, status=2).err)
    assert re.search(cause, house("check", ODD / name, "--against", ODD / name, *options, status=2).err)
    assert not Archive(house.home.archive).snapshots()


@pytest.mark.parametrize(
    "text",
    [
        "size,cycles,count\n1,2.5,3\n",
        "N,mine,theirs\n1024,0.5,0.25\n",
        "n,Bandwidth (GB/s),Math (GFLOP/s)\n1024.000000,1.000000,2.000000\n",
        "S,gb_s,timeout_s\n1,2,3\n",
        '{"model": "tiny", "elapsed_ms": 5}',
    ],
)
def test_no_reader_claims_a_table_of_numbers(text):
    with pytest.raises(InputError, match="--time-column; for Triton's CSV, --as triton"):
        read(text, unit="ms")


@pytest.mark.parametrize("name", ["nvbench-csv", "nsight-systems", "cutlass", "hand-made"])
def test_a_tools_table_as_a_spreadsheet_saves_it_gives_the_same_timings(name):
    def summaries(text):
        return {key: timing.summary() for key, timing in read(text).timings.items()}

    text = (ODD / name / "old.csv").read_text()
    german = re.sub(r"\b(\d)(\d{3})\b", r"\1.\2", text.replace(",", ";").replace(".", ","))
    backwards = "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines())
    assert summaries(f"Times in ms;May\n{german}") == summaries(backwards) == summaries(text)


def test_skips_crashes_and_throttling_are_told_apart():
    def flags(name):
        timings = read(ODD / name / "new.json").timings.values()
        return [[flag for flag in ("skipped", "crashed", "unmeasured") if getattr(t, flag)] for t in timings]

    assert flags("skips") == [[], ["skipped"], ["skipped"]]
    assert flags("nvbench-crash") == flags("now-crashes") == [[], ["crashed"]]
    assert flags("nvbench-throttled") == [["unmeasured"], []]
    [skipped] = read(google_benchmark(("a", 0, {"skipped": True, "skip_message": "no GPU"}))).timings.values()
    assert (skipped.skipped, skipped.crashed, skipped.failure) == (True, False, "no GPU")


def test_conditions_hold_what_changes_a_times_meaning_and_no_clock_reading():
    def changes(folder):
        new, old = (next(iter(read(f).timings.values())).conditions for f in sorted((ODD / folder).iterdir()))
        return [name for name in new if new[name] != old[name]]

    def conditions(**context):
        return next(iter(read(google_benchmark(("a", 1, {}), **context)).timings.values())).conditions

    assert changes("other-hardware") == ["CPU", "build type"]
    assert changes("library-upgrade") == ["threads' time"]
    assert conditions(mhz_per_cpu=3000, library_version="v1.8.5") == conditions(library_version="v1.9.0")


def test_rounding_is_the_finest_step_shown_and_a_zero_far_below_the_rest_is_a_failure():
    zero, *others = read(ODD / "one-decimal/new.csv", format="triton", unit="ms").timings.values()
    assert (zero.rounded_to_zero, zero.failure) == (True, None)
    assert {timing.rounding for timing in (zero, *others)} == {1e5}
    for cells, step in [(["1", "2.25"], 1e4), (["10", "20"], 1e6), (["1e-05", "2e-05"], 0)]:
        file = read(table([("a", n, cell) for n, cell in enumerate(cells)], "name,n,time_ms"))
        assert {timing.rounding for timing in file.timings.values()} == {step}
    assert microseconds(read("name,time_us\na,12.5\nb,0.0\n"))["b"] == "its value is 0.0"
    assert microseconds(read("name,time_us\na,0.0\na,0.1\na,0.3\n")) == {"a": 0.1}


def test_any_table_is_read_by_its_headings_or_by_the_options():
    header = "kernel,n,std,Latency (us),stdDevUs,numIters,TFLOPS,GB/s,timeout_s,device,max_len\n"
    text = header + "rms,8,c++17,4.5,0.1,100,1.5,20,60,3,16\n"
    file = read(text)
    assert axes(file) == [{"kernel": "rms", "n": "8", "std": "c++17", "timeout_s": "60", "max_len": "16"}]
    assert file.named_after_file and list(microseconds(file).values()) == [4.5]
    chosen = read(text, name_column="kernel", axis_columns=["N"])
    assert microseconds(chosen) == {"rms[8]": 4.5} and not chosen.named_after_file
    [rate] = read(text, time_column="TFLOPS", axis_columns=["n"]).timings.values()
    assert (rate.case.unit, rate.samples) == ("TFLOP/s", [1.5])
    assert microseconds(read("n,cost\n8,2\n", time_column="cost", unit="ms")) == {"file[8]": 2000}
    assert microseconds(read("name,time_us,compile_ms\na,2,900\n")) == {"a": 2}
    assert microseconds(read("n,AVGTIMEMS\n8,OOM\n9,1\n")) == {"file[8]": "its value is OOM", "file[9]": 1000}
    assert microseconds(read("time_us\n1\n2\n9\n")) == {"file": 2}
    records = json_lines([{"n": 8, "avgTimeMs": 0.5, "iters": 10}, {"n": 16, "avgTimeMs": [1, 2, 3]}])
    assert microseconds(read(records)) == {"file[8]": 500, "file[16]": 2000}


def test_comments_are_left_out_and_a_cell_may_span_lines():
    text = '# made up\nname,note,time_us\n# warm, as usual\n#1,"two\nlines",5\n# b,,OOM\n'
    assert microseconds(read(text)) == {"#1[two lines]": 5, "# b": "its value is OOM"}
    for broken in ('name,time_us\na,1\n"b,2', 'name,time_us\n"a,1\nb,2\n"c,3\n'):
        with pytest.raises(ValueError, match="quote that is not closed"):
            read(broken)


def test_different_benchmarks_never_merge():
    assert axes(read("name,lib,time_us\na,1.1,1\na,1.10,2\na,1.50,3\n")) == [
        {"lib": version} for version in ("1.1", "1.10", "1.5")
    ]
    assert axes(read("name,cuda,time_us\na,12.10,1\n")) == [{"cuda": "12.10"}]
    ran = {"iterations": 700}
    assert axes(read(google_benchmark(("a/iterations:5", 1, ran)))) == [{"iterations": "5"}]
    assert axes(read(google_benchmark(("a/iterations:700", 1, ran)))) == [{}]
    settings = google_benchmark(("a/min_time:0.5", 1, {}), ("a/min_time:2.0", 2, {}))
    assert axes(read(settings)) == [{"min_time": "0.5"}, {"min_time": "2.0"}]
    unnumbered = google_benchmark(*(("a", time, {"repetition_index": time % 2}) for time in (2, 3, 8, 9)))
    assert microseconds(read(unnumbered)) == {"a": 2.5, "a #2": 8.5}


def test_a_cards_number_is_an_axis_only_where_nothing_else_tells_the_cards_apart():
    def cards(*gpus):
        return read(nvbench(*(nvbench_state(n, None, n + 1) for n in range(len(gpus))), gpus=gpus))

    [pooled] = cards("Q1", "Q1").timings.values()
    assert pooled.summary() == (1.5e9, "mean", 1000, pytest.approx(0.5e9, rel=0.01))
    assert axes(cards("Q1", "Q2")) == [{}, {}]
    assert axes(cards("Q1", "Q1", "Q2")) == [{"device": "0"}, {"device": "1"}, {}]
    assert axes(read("name,gpu,gpu_id,time_us\na,Q1,0,1\na,Q1,1,2\n")) == [{}]
    assert axes(read("name,gpu_id,time_us\na,0,1\na,1,2\n")) == [{"gpu_id": "0"}, {"gpu_id": "1"}]


def test_nvbenchs_csv_pairs_with_its_json_and_has_axes_after_its_measurements():
    file = read(
        "Benchmark,Device,Device Name,Elements (pow2),Elements,T,Skipped,Samples,CPU Time (sec),Noise,"
        "GPU Time (sec),Noise,Elem/s (elem/sec),BWUtil,Samples,Batch GPU (sec),coeff\n"
        "copy,0,Acme Q1,2^6,64,U8,No,500,0.003,0.5,0.002,0.01,3e9,0.4,900,0.001,\n"
        "scale,0,Acme Q1,,,,Yes,,,,,,,,,,2\n"
        "scale,0,Acme Q1,,,,No,0,,,,,,,900,0.001,3\n"
    )
    copy, skipped, throttled = file.timings.values()
    [same] = read(nvbench(nvbench_state(0, "U8", 0.002))).timings.values()
    assert (copy.case, copy.machine, copy.summary()) == (same.case, same.machine, same.summary())
    assert (skipped.case.label, skipped.skipped, throttled.unmeasured) == ("scale[2]", True, True)
    assert {machine.gpu for _, machine in read(ODD / "nvbench-csv/new.csv").timings} == {H100}


def test_cutlass_gives_no_time_to_a_wrong_kernel():
    header = (
        "Problem,Provider,OperationKind,Operation,Disposition,Status,m,Bytes,Flops,Flops/Byte,Runtime,GB/s"
    )
    said = {"passed": 1, "not_verified": 2, "incorrect": 3, "failed": 0, "not_supported": 0}
    rows = [(1, "CUTLASS", "gemm", word, word, "success", 64, 8, 8, 1, ms, 5) for word, ms in said.items()]
    file = read(table(rows, header))
    assert [(bool(t.summary()), t.incorrect, t.crashed, t.skipped) for t in file.timings.values()] == [
        (True, False, False, False),
        (True, False, False, False),
        (False, True, False, False),
        (False, False, True, False),
        (False, False, False, True),
    ]
    assert axes(file)[0] == {"m": "64"} and "did not verify" in file.notes[0]


def test_nsights_older_headings_units_and_launches():
    older = "Time(%),Total Time (ns),Instances,Average,Minimum,Maximum,Name\n100.0,900,3,300.0,1,2,k\n"
    assert microseconds(read(f"Processing [report.sqlite]...\n\n{older}")) == {"k": 0.3}
    header = "Time (%),Total Time (us),Instances,Avg (us),Med (us),StdDev (us),GridXYZ,Name"
    [timing] = read(table([(100, 9, 3, 3.0, 2.5, 0.5, "4 1 1", "k")], header)).timings.values()
    assert (timing.case.label, timing.summary()) == ("k[4 1 1]", (2500, "median", 3, 500))
    rows = [
        (0, "k", 8, "Duration", "usecond", "20.00"),
        (0, "k", 8, "gpu__time_duration.sum", "nsecond", '"20,000"'),
        (0, "k", 8, "Elapsed Cycles", "cycle", '"25,000"'),
        (1, "k", 8, "Duration", "ns", '"22,000"'),
        (2, "k", 16, "Duration", "ms", "1.500e0"),
    ]
    content = b"==PROF== Connected\n" + table(
        rows, "ID,Kernel Name,Grid Size,Metric Name,Metric Unit,Metric Value"
    )
    assert [t.samples for t in read(content).timings.values()] == [[20_000, 22_000], [1.5e6]]


def test_ligers_modes_and_settings_are_axes_and_its_version_is_not():
    header = (
        "kernel_name,kernel_provider,kernel_operation_mode,metric_name,metric_unit,x_name,x_label,x_value,"
        "y_value_50,y_value_20,y_value_80,extra_benchmark_config_str,gpu_name,timestamp,liger_version"
    )
    row = (
        "blur",
        "mine",
        "full",
        "speed",
        "ms",
        "H",
        "size",
        64,
        2,
        1,
        3,
        '"{""M"": 8}"',
        "Q1",
        "2026",
        "0.1",
    )
    assert axes(read(table([row], header))) == [
        {"H": "64", "extra_benchmark_config_str": '{"M": 8}', "kernel_operation_mode": "full"}
    ]
    assert [machine.gpu for _, machine in read(ODD / "single/liger.csv").timings] == [H100]


def test_pytest_benchmarks_rounds_parameters_and_machine():
    stats = {"median": 2e-6, "stddev": 1e-6, "rounds": 3, "data": [1e-6, 2e-6, 3e-6]}
    tests = [
        {
            "name": "test_a[8]",
            "fullname": f"{module}.py::test_a[8]",
            "param": "8",
            "params": {"n": n},
            "stats": stats,
        }
        for module, n in [("one", 8), ("two", "UNSERIALIZABLE[<object at 0x7f>]")]
    ]
    machine = {"node": "box", "python_implementation": "CPython", "python_version": "3.12.4"}
    cpu = {"brand_raw": "Acme C1", "hz_actual_friendly": "2.9 GHz"}
    whole = {"machine_info": machine | {"cpu": cpu}, "commit_info": {"id": "abc1"}, "benchmarks": tests}
    file = read(json.dumps(whole))
    one, two = file.timings.values()
    assert (one.case.benchmark, two.case.benchmark) == ("one.py::test_a", "two.py::test_a[8]")
    assert (axes(file), one.samples) == ([{"n": "8"}, {}], pytest.approx([1000, 2000, 3000]))
    assert one.conditions == {"CPU": "Acme C1", "Python": "CPython 3.12"}
    assert (one.machine.host, file.commit) == ("box", "abc1")
    [summarized] = read(ODD / "single/pytest-benchmark.json").timings.values()
    assert summarized.summary() == (250_000, "median", 50, 10_000)


def test_a_folder_is_imported_past_the_files_that_cannot_be(house, tmp_path):
    long = "kernel<" + "Policy, " * 500
    files = {
        "long.csv": table(
            [(*[f'"{long}{end}>"'] * 3, 2) for end in "ab"], "name,implementation,policy,time_us"
        ),
        "loss.csv": b"step,loss\n1,0.5\n",
        **{name: (ODD / "single" / name).read_bytes() for name in ("two-times.csv", "open-quote.csv")},
        **{f"{name}.json": (ODD / name / "new.json").read_bytes() for name in ("nvbench-crash", "skips")},
        **{f"cpu-{path.name}": path.read_bytes() for path in (ODD / "other-hardware").iterdir()},
    }
    (folder := tmp_path / "runs").mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    done = house("import", folder, "--format", "json", status=1).json
    assert [Path(file["path"]).name for file in done["passed_over"]] == ["loss.csv", "two-times.csv"]
    assert "setup_ms and run_ms" in done["passed_over"][1]["reason"]
    assert len(done["failures"]) == 1 and "open-quote.csv" in done["failures"][0]
    assert house.rows("SELECT status, count(*) FROM runs GROUP BY ALL ORDER BY ALL") == [
        ("incomplete_evidence", 2),
        ("passed", 6),
        ("runtime_error", 1),
    ]
    groups = (
        "SELECT count(DISTINCT group_key), count(DISTINCT run_digest) FROM runs WHERE benchmark LIKE $name"
    )
    assert house.one(groups, name="kernel<%") == house.one(groups, name="A") == (2, 2)


def test_what_the_user_said_of_a_file_is_kept_with_it(house, tmp_path):
    (file := tmp_path / "sweep.csv").write_text("n,first (ms),second (ms),count\n8,1.5,2.5,3\n")
    house.stage(file, format_id="triton", axis_columns=["n"], name="a")
    house.stage(file, time_column="second (ms)", axis_columns=["n"], name="b")
    providers, column = map(read_import, Archive(house.home.archive).snapshots())
    assert microseconds(providers) == {"sweep[8] first": 1500, "sweep[8] second": 2500}
    assert microseconds(column) == {"sweep[8]": 2500}


def archived(house, content, options):
    recorder = Archive(house.home.archive).record("timings", "import", "0" * 32, **options)
    recorder.add("file", "file:///made-up/file", content)
    return recorder.draft()


@pytest.mark.parametrize("name", IMPORTED_BY_0_2)
def test_an_import_by_version_0_2_reads_as_a_new_one_does_or_is_rejected_with_the_reason(house, name):
    options = IMPORTED_BY_0_2[name]
    snapshot = archived(house, (ODD / name).read_bytes(), options)
    causes = {"open-quote": "not closed", "thousands": "is ambiguous", "fractional-x": "an x or a provider"}
    if cause := next((cause for part, cause in causes.items() if part in name), None):
        with pytest.raises(ValueError, match=cause):
            read_import(snapshot)
    else:
        fresh = read(ODD / name, **{key: value for key, value in options.items() if key != "format"})
        assert read_import(snapshot).timings == fresh.timings


def test_a_table_that_version_0_2_took_for_tritons_stays_so_only_if_it_can_be(house):
    options = {"format": "triton", "unit": "us", "benchmark": "plot", "name": "main"}
    providers = read_import(archived(house, b"N,mine,theirs\n8,0.5,0.25\n", options))
    assert microseconds(providers) == {"plot[8] mine": 0.5, "plot[8] theirs": 0.25}
    assert microseconds(read_import(archived(house, b"N,latency\n8,0.5\n", options))) == {
        "plot[8] latency": 0.5
    }
    for content in (b"N,latency,cycles\n8,0.5,700\n", b"N,Setup (ms),Copy (ms),Rate (GB/s)\n8,0.5,1,2\n"):
        with pytest.raises(ValueError, match="--time-column"):
            read_import(archived(house, content, options))
