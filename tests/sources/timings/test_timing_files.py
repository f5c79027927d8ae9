"""Reading timing files, as their tools write them and as spreadsheets save them."""

import gzip
import json
import math
import re
from pathlib import Path

import pytest
from driver import SHARED, needs_real_data
from made_up import json_lines
from made_up_timings import TRITON, google_benchmark, nvbench, nvbench_state, table

from kernelhouse.sources.base.reading import Document
from kernelhouse.sources.registry import FORMATS
from kernelhouse.sources.timings.formats import READERS
from kernelhouse.sources.timings.units import parse_unit

TABLE = """name,size,dtype,time_us
rms,4096,bf16,12.5
rms,4096,bf16,1234.5
rms,4096,bf16,11.25
rélu,512,fp16,0.5
"""


def decimal_commas(text):
    return text.replace(",", ";").replace(".", ",")


def with_thousands(text):
    return re.sub(r"\b(\d)(\d{3})\b", r"\1.\2", decimal_commas(text.replace(".000000", "")))


SAVED = {
    "semicolons and decimal commas": lambda text: decimal_commas(text).encode(),
    "thousands separators": lambda text: with_thousands(text).encode(),
    "quoted decimal commas": lambda text: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', text).encode(),
    "a title row": lambda text: f"Timings, May;;;\n;;;\n{decimal_commas(text)};;;\n".encode("utf-8-sig"),
    "Excel on Windows": lambda text: f"sep=,\n{text}".replace("\n", ",,\r\n").encode("cp1252"),
    "Unicode text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "pandas' index": lambda text: "".join(
        f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(text.splitlines())
    ).encode(),
    "columns reversed": lambda text: "\n".join(
        ",".join(r.split(",")[::-1]) for r in text.splitlines()
    ).encode(),
    "a header again": lambda text: gzip.compress((text + text.partition("\n")[0]).encode()),
}


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    [format] = [format for format in FORMATS.values() if format.claims(Document(Path("file"), content))]
    return READERS[format.id].read(content, {"benchmark": "plot"} | options)


def values(file):
    """Each timing's value, or why it has none."""
    return {t.case.label: t.summary().value if t.summary() else t.failure for t in file.timings.values()}


def test_rows_of_a_table_that_agree_on_all_but_the_time_are_samples():
    file = read(TABLE)
    assert values(file) == {"rms[4096] bf16": 12_500, "rélu[512] fp16": 500}
    assert file.axes == ["size"] and not file.rejects
    lines = [{"Name": "rms", "size": 4096.0, "dtype": "torch.bfloat16", "time_ms": [0.0125, 1.2345, 0.01125]}]
    lines.append({"name": "rélu", "size": "512", "dtype": "half", "time_ms": 0.0005, "gpu": None})
    assert values(read(json_lines(lines))) == values(read(json.dumps(lines))) == values(file)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("text", [TABLE, TRITON], ids=["table", "triton"])
def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_timings(text, saved):
    clean, other = read(text), read(SAVED[saved](text))
    assert not other.rejects
    assert {key: t.samples for key, t in other.timings.items()} == {
        k: t.samples for k, t in clean.timings.items()
    }


def test_a_table_says_which_rows_failed_and_which_cannot_be_read():
    rows = [("a", 1, ""), ("b", 1, "NaN"), ("c", 1, -1), ("d", 1, "fast"), ("", 1, 2), ("e", 1, 1, 5)]
    file = read(table([*rows, ("f", 1, '"1,234"'), ("g", 1, "3 ms"), ("g", 1, "OOM"), ("h", 1, "1e99")]))
    assert values(file) == {
        "a[1]": "its value is blank",
        "b[1]": "its value is NaN",
        "c[1]": "its value is -1",
        "g[1]": 3e6,
    }
    causes = [
        "should be a number",
        "name is missing",
        "has 4 cells",
        "could be 1234 or 1.234",
        "out of range",
    ]
    assert [place for place, _ in file.rejects] == [f"line {n}" for n in (5, 6, 7, 8, 11)]
    assert all(cause in reason for cause, (_, reason) in zip(causes, file.rejects, strict=True))
    assert values(read(table([("a", 1, 2), ("b", 1, 3), ("Total", 2, 5)]))) == {"a[1]": 2000, "b[1]": 3000}


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("name,time\na,1\n", {}, "Add --unit"),
        ("name,time\na,1\n", {"unit": "GB/s"}, "cannot be in GB/s"),
        ("name,time\na,1\n", {"unit": "parsecs"}, "neither a time"),
        ("name,time_us,time_ms\na,1,2\n", {}, "time_us and time_ms. Choose one"),
        ("name,n,N,time_us\na,1,2,3\n", {}, "two columns named 'n'"),
        ("M,N,Triton\n64.0,32.0,1.5\n", {}, "with the axes M, N, but .* Add --unit"),
        ("N,Triton (MB)\n64.000000,1.500000\n", {}, "no time or rate"),
    ],
)
def test_a_header_that_leaves_the_unit_or_an_axis_open_is_refused(text, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, **options)


def test_the_unit_gpu_and_host_come_from_the_file_or_the_options():
    assert (
        values(read("name,time\na,2\n", unit="ms")) == values(read("Name,Time (µs)\na,2000\n")) == {"a": 2e6}
    )
    file = read("name,gpu,host,commit,time_s\na,Q1,box,abc,1\nb,,box,abc,1\n", gpu="Q2", host="ci", unit="ms")
    assert [tuple(machine) for _, machine in file.timings] == [("Q1", "ci"), ("Q2", "ci")]
    assert (file.commit, file.axes, file.notes) == ("abc", [], ["--unit ms was ignored, as the file says s."])
    names = [
        "TFLOPS",
        "tflop/s",
        "GBps",
        "gb/s",
        "Throughput (tokens/sec)",
        "Time (ms)",
        "seconds",
        "speedup",
    ]
    assert [(unit := parse_unit(name)) and unit.name for name in names] == [
        *("TFLOP/s", "TFLOP/s", "GB/s", "GB/s", "tokens/s", "ns", "ns", None)
    ]


def test_tritons_rates_stay_rates_and_its_older_csv_takes_a_unit():
    file = read(TRITON)
    assert values(file)["plot[2048] Triton"] == 1334.25
    assert {case.unit for case, _ in file.timings} == {"GB/s"}
    old = read("M,N,Triton,Torch (eager)\n64.000000,32.000000,0.250000,nan\n", unit="ms")
    assert values(old) == {
        "plot[m=64, n=32] Triton": 250_000,
        "plot[m=64, n=32] Torch (eager)": "its value is nan",
    }
    assert old.axes == ["M", "N"]
    assert values(read("N,Triton [FP8] (Time (us))\n8.0,1.5\n")) == {"plot[8] Triton [FP8]": 1500}


def test_nvbench_gives_a_timing_for_each_state():
    states = [
        nvbench_state(0, "U8", 0.002),
        nvbench_state(1, None, 0.003, "nv/batch"),
        nvbench_state(0, "F64", None, skip_reason="too wide"),
        nvbench_state(7, "U8", 0.002),
    ]
    file = read(nvbench(*states))
    assert values(file) == {
        "copy[Elements=64, T=U8]": 2e6,
        "copy": 3e6,
        "copy[Elements=64, T=F64]": "skipped: too wide",
    }
    cold, batch, _ = file.timings.values()
    assert (cold.machine.gpu, cold.summary()) == ("Acme Q1", (2e6, "mean", 500, 20_000))
    assert (cold.case.protocol, batch.case.protocol) == ("nvbench cold", "nvbench batch")
    assert [place for place, _ in file.rejects] == ["benchmarks[0].states[3]"]
    twins = read(nvbench(nvbench_state(0, None, 1), nvbench_state(1, None, 2), gpus=("Q1", "Q1")))
    assert values(twins) == {"copy": 1.5e9}


def test_google_benchmarks_repetitions_are_samples_and_its_aggregates_are_no_runs():
    def aggregate(name, kind, time):
        return (
            f"{name}_{kind}",
            time,
            {"run_type": "aggregate", "run_name": name, "aggregate_name": kind, "repetitions": 9},
        )

    content = google_benchmark(
        *(
            ("Fix/copy/64/threads:2/repeats:3/manual_time", time, {"run_type": "iteration"})
            for time in (1, 2, 9)
        ),
        aggregate("Fix/copy/64/threads:2/repeats:3/manual_time", "mean", 4),
        *(
            aggregate("only/8", kind, time)
            for kind, time in [("mean", 6), ("median", 5), ("stddev", 1), ("cv", math.nan)]
        ),
        ("broken", 0, {"error_occurred": True, "error_message": "no device"}),
        ("reduce_mean", 7, {}),
        *((f"old{suffix}", 3, {}) for suffix in ("", "_mean", "_stddev")),
        host_name="box",
        date="2026-05-22T10:00:00+02:00",
    )
    file = read(content)
    assert values(file) == {
        "Fix/copy[arg0=64, threads=2]": 2000,
        "only[8]": 5000,
        "broken": "no device",
        "reduce_mean": 7000,
        "old": 3000,
    }
    copy, only, *_ = file.timings.values()
    assert (copy.case.protocol, copy.machine.host) == ("Google Benchmark manual_time", "box")
    assert only.summary() == (5000, "median", 9, 1000) and file.observed_at.hour == 8 and not file.rejects


@needs_real_data
def test_the_real_files_give_their_right_answers(house, tmp_path):
    folder = SHARED / "data" / "timings"
    triton = folder / "triton-layer-norm-backward.csv"
    house.load(folder / "nvbench.json", folder / "google-benchmark-2018.json", triton)
    assert house.rows(
        """SELECT facets ->> 'protocol' AS protocol, sum(runs), count(*), count(DISTINCT hardware)
           FROM groups GROUP BY ALL ORDER BY protocol"""
    ) == [
        ("Google Benchmark manual_time", 31, 31, 0),
        ("nvbench cold", 14, 14, 2),
        ("triton perf_report", 60, 30, 0),
    ]
    history = "SELECT time_ns, sample_count FROM timing_history WHERE title LIKE $title"
    assert house.one(history, title="T=U8, Quadro GV100%") == (2_292_999, 3008)
    assert house.one(history, title="arg0=4,%") == (216_360, 5)
    assert house.column("SELECT DISTINCT sample_count FROM timing_history WHERE title LIKE '%Google%'") == [5]
    board = """SELECT implementation, rank, round(score, 2), latency_ns
               FROM leaderboard JOIN groups USING (group_key)
               WHERE title LIKE $title ORDER BY rank, implementation"""
    assert house.rows(board, title="n=1024,%") == [("Torch", 1, 261.45, None), ("Triton", 1, 261.45, None)]
    assert house.rows(board, title="n=1536,%") == [("Triton", 1, 312.16, None), ("Torch", 2, 242.53, None)]
    assert not house.rows("FROM rejects")
    for saved in SAVED.values():
        assert values(read(saved(triton.read_text()))) == values(read(triton.read_text()))
