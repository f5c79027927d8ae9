"""Files as people save them, files past the limits, and files that a fuzzer mangled."""

import bz2
import copy
import gzip
import json
import lzma
import re
from datetime import datetime
from pathlib import Path

import made_up
import pytest
import zstandard
from fake_sol import FakeSol
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from made_up import write
from made_up_timings import google_benchmark, nvbench, nvbench_state
from readers import InMemory, normalized

from kernelhouse.sources.base import reading
from kernelhouse.sources.base.rows import utc_time
from kernelhouse.sources.base.source import FetchContext, ImportOptions
from kernelhouse.sources.kernelbench.problems import ProblemFile
from kernelhouse.sources.registry import FORMATS, SOURCES, load_settings
from kernelhouse.warehouse.errors import InputError

DOCUMENTS = {
    "baseline": made_up.baseline(1.5, 2.5),
    "evaluation": made_up.evaluation(1.5, None),
    "pyc": {"rows": [made_up.readout("café", 0.3, tflops=7.158), made_up.readout("b", 0.2)]},
    "cg": made_up.cg_campaign(made_up.cg_worker({"native": [1, 2, 3, 4, 5], "numpy-out": [5, 6, 7, 8, 9]})),
    "cgbench": made_up.cg_worker({"native": [100, 200]}),
    "trace": [made_up.trace(128, 0.05), made_up.trace(256, None)],
    "catalog": made_up.catalog_rows({"quick": 1e-05}),
    "table": [
        {"name": "rms", "size": 64, "dtype": "bf16", "gpu": "Q1", "time_us": time} for time in (1.5, 2.5)
    ],
    "nvbench": json.loads(nvbench(nvbench_state(0, "U8", 0.002))),
    "google": json.loads(google_benchmark(("copy/8", 1.5, {}), ("copy/8", 2.5, {}), host_name="box")),
}
SAVED = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-8-sig")),
    "Zstandard": lambda text: zstandard.compress(text.encode("utf-16")),
    "numbers as strings": lambda text: re.sub(r"(?<=\s)(-?\d[\d.e-]*)(?=[,\n}\]])", r'"\1"', text).encode(),
}
FUZZ = settings(
    max_examples=120, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def text_of(kind, document):
    if kind in ("trace", "catalog", "table") and isinstance(document, list):
        return "".join(json.dumps(line) + "\n" for line in document)
    return json.dumps(document, indent=1, ensure_ascii=kind != "pyc" or document is not DOCUMENTS["pyc"])


def read(content):
    document = reading.Document(Path('it\'s a "run"', "résumé.json"), content)
    known = [format for format in FORMATS.values() if format.claims(document)]
    if not known:
        raise InputError("of no known format")
    [format] = known
    recorder = InMemory(format=format.id)
    recorder.add("file", "file", content)
    format.annotate(document, ImportOptions(level=1), FetchContext(load_settings(), recorder, Path()))
    return normalized(format, recorder)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", DOCUMENTS)
def test_a_file_as_people_save_it_gives_the_same_rows(kind, saved):
    text = text_of(kind, DOCUMENTS[kind])
    clean, other = read(text.encode()), read(SAVED[saved](text))
    assert clean["runs"] and "rejects" not in clean
    if (kind, saved) == ("catalog", "numbers as strings"):
        # A digest covers the types, so this is an altered manifest.
        assert "runs" not in other and other["rejects"]
    else:
        assert other == clean


def test_a_trace_as_one_array_and_a_gpu_spelled_with_other_spaces_are_the_same_rows():
    clean = read(made_up.json_lines(DOCUMENTS["trace"]))
    array = json.dumps(DOCUMENTS["trace"], indent=2).replace("NVIDIA B200", " NVIDIA\u00a0B200 ")
    assert read(array.encode()) == clean


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-07-05T08:07:00",
        "2026-07-05 10:07:00+02:00",
        "2026/7/5 8:07",
        "2026-07-05 08:07:00 UTC",
        "5 Jul 2026 08:07",
        "Sun, 05 Jul 2026 08:07:00 GMT",
        "5 July 2026 10:07 CEST",
        "Sun Jul  5 01:07:00 AM PDT 2026",
        "Sun Jul 05 2026 10:07:00 GMT+0200 (CEST)",
        "2026-07-05 16:07 +0800 (CST)",
        "2026-07-05 13:37 UTC +05:30",
        "Jul 4, 2026 10:07 pm utc-10",
        "20260705T080700Z",
        1783238820,
        "1783238820000",
    ],
)
def test_other_spellings_of_a_date(spelling):
    assert utc_time(spelling) == datetime(2026, 7, 5, 8, 7)


def test_a_day_and_month_in_either_order_are_read_unless_that_is_a_guess():
    for spelling in (
        "22/05/2026 14:30",
        "5/22/2026, 2:30 PM",
        "22.05.2026 16:30:00+02:00",
        "22-5-2026 14:30 UTC",
    ):
        assert utc_time(spelling) == datetime(2026, 5, 22, 14, 30)
    assert utc_time("05/05/2026 12:10 AM") == datetime(2026, 5, 5, 0, 10)
    with pytest.raises(ValueError, match="without guessing"):
        utc_time("01/02/2026")


@pytest.mark.parametrize(
    "spelling",
    [
        *("20260522_101500", "2026-05-22_10-15-00", "2026-05-22 10-15-00", "2026-05-22-10-15"),
        *(
            "2026-05-22 18:15:00 +0800 CST",
            "Fri May 22 2026 12:15:00 GMT+0200 (Central European Summer Time)",
        ),
        "22-May-2026 12:15 CEST",
    ],
)
def test_times_as_file_names_go_and_javascript_write_them(spelling):
    assert utc_time(spelling) == datetime(2026, 5, 22, 10, 15)


def test_the_afternoon_is_kept_beside_a_zone():
    assert utc_time("22 May 2026 10:00 PM UTC") == datetime(2026, 5, 22, 22)


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        *(
            (text, "without guessing")
            for text in ("Mon 01/02/2026", "22/05/26", "May 2026", "22 May", "10:00")
        ),
        *((text, "without guessing") for text in ("Friday", "2026", "2026-05-22 10:00 Europe/Paris", "")),
        *((f"22 May 2026 10:00 {zone}", f"time zone {zone[:3]}") for zone in ("CST", "IST", "XYZ", "CET+1")),
    ],
)
def test_a_date_that_is_ambiguous_or_in_an_unknown_zone_is_refused(spelling, cause):
    with pytest.raises(ValueError, match=cause):
        utc_time(spelling)
    trace = made_up.trace(128, 0.05)
    trace["evaluation"]["timestamp"] = spelling
    [reject] = read(made_up.json_lines([trace, made_up.trace(256, 0.1)]))["rejects"]
    assert cause in reject["reason"]


@pytest.mark.parametrize("compress", [zstandard.compress, gzip.compress, bz2.compress, lzma.compress])
def test_a_compressed_file_that_is_cut_off_anywhere_is_refused(compress):
    first, second = compress(b"name,time_us\na,1.5\n"), compress(b"b,201.205\n")
    assert reading.utf8(first + second) == b"name,time_us\na,1.5\nb,201.205\n"
    for size in {*range(6, len(first + second))} - {len(first)}:
        with pytest.raises(reading.UnreadableError, match="damaged or cut off"):
            reading.utf8((first + second)[:size])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_a_table_has_the_same_text_in_any_usual_encoding(encoding):
    text = "name,time (µs),note\r\nrms,1.5,5 € – café"
    assert reading.table_text(text.encode(encoding)) == text


def test_a_stray_byte_or_a_cut_character_changes_nothing_else_in_a_table():
    start = "name,time (µs)\nnorm×2,1.5\n"
    assert reading.table_text(start.encode() + "café,2".encode("cp1252")) == f"{start}café,2"
    assert reading.table_text(f"{start}é".encode()[:-1]).startswith(start)


def test_a_head_that_ends_inside_a_character_is_still_utf_8(monkeypatch):
    monkeypatch.setattr(reading, "HEAD_BYTES", len("time (µs)\ncaf".encode()) + 1)
    document = reading.Document(Path("a.csv"), "time (µs)\ncafé\n".encode())
    assert reading.table_text(document.start) == "time (µs)\ncaf"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"```json\n{}", "not JSON"),
        (b'{"other": 1}', "KernelIndex catalog"),
        (b"step,loss\n1,0.5\n", "PyC kernel suite"),
        (b'{"rows": [\n{"kernel": "a"},\n{"ker', "line 3, column 2"),
        ('{"rows": [\n{"kernel": "café"}]}'.encode("cp1252"), "line 2 is not UTF-8"),
        (b"[" * 10**6, "deeper than the limit of 100"),
        (b'{"rows": ' + b"9" * 10**5 + b"}", "thousands of digits"),
        (gzip.compress(b"{}" * 1000)[:-12], "compression is damaged"),
        (zstandard.compress(b"name,time_us\na,201.205\n")[:-5], "damaged or cut off"),
        (zstandard.compress(b" " * 2**20) * 8, "limit of 4 MiB"),
        (gzip.compress(b" " * 2**20) * 8, "limit of 4 MiB"),
        (b" " * (4 * 2**20 + 1), "limit of 4 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_refused_by_name_and_cause(house, tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(reading, "MAX_BYTES", 4 * 2**20)
    error = house("import", write(tmp_path / "mine.json", content), status=2).err
    assert "mine.json" in error and cause in error
    assert not house.home.database.exists()


ODD_VALUES = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        0.5,
        1e308,
        1e-320,
        2**64,
        float("nan"),
        float("inf"),
        "",
        " ",
        "x" * 600,
        "\ud800",
        "\0",
        "٣",
        "0001-01-01T00:00:00+23:00",
        [],
        [None],
        {},
        {"\ud800": 1},
    ]
)


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    return [place for key, child in children for place in [(*path, key), *places(child, (*path, key))]]


def mangled(data, document):
    document = copy.deepcopy(document)
    for _ in range(data.draw(st.integers(1, 2))):
        *path, last = data.draw(st.sampled_from(places(document)))
        parent = document
        for key in path:
            parent = parent[key]
        value = copy.deepcopy(data.draw(ODD_VALUES))
        if isinstance(value, str) and isinstance(parent, dict) and data.draw(st.booleans()):
            parent[value] = parent.pop(last)
        else:
            parent[last] = value
    return document


@pytest.mark.parametrize("kind", DOCUMENTS)
@FUZZ
@given(data=st.data())
def test_a_mangled_file_gives_rows_rejects_or_a_message_and_never_a_crash(kind, data):
    try:
        tables = read(text_of(kind, mangled(data, DOCUMENTS[kind])).encode())
    except (InputError, ValueError):
        return
    assert all(run["time_ns"] is None or 0 < run["time_ns"] < 2**53 for run in tables.get("runs", ()))


@pytest.fixture(scope="module")
def replies():
    fake = FakeSol()
    fake.close()
    paths = {
        "definition": "/kernels/1",
        "board/B200/v1.1": "/leaderboard/kernel/1/B200?evaluation_stack_version=v1.1",
        "submissions": "/submissions?kernel_id=1&offset=3&limit=50",
    }
    return {name: [fake.reply(path)] for name, path in paths.items()}


@settings(FUZZ, max_examples=300)
@given(data=st.data())
def test_a_mangled_sol_reply_gives_rows_or_rejects(replies, data):
    recorder = InMemory()
    broken = data.draw(st.sampled_from(sorted(replies)))
    for name, reply in replies.items():
        recorder.add(name, name, json.dumps((mangled(data, reply) if name == broken else reply)[0]).encode())
    tables = normalized(SOURCES["sol-execbench"], recorder)
    assert "runs" in tables or "rejects" in tables
    assert all(run["time_ns"] > 0 for run in tables.get("runs", ()) if run["status"] == "passed")


EXPRESSIONS = st.recursive(
    st.sampled_from(
        ["n", "t", "0", "-1", "2.5", "1e999", "10**15", "'a'", "None", "True", "()", "b'x'", "1j", "é"]
    ),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *(f"({{}} {op} {{}})" for op in ("+", "-", "*", "/", "//", "%", "**", "<<", "@")),
                *(
                    "({}, {})",
                    "[*{}, {}]",
                    "({})[{}]",
                    "({}).shape",
                    "({}).T",
                    "-{}",
                    "max({}, {})",
                    "int({})",
                    "len({})",
                ),
                *(
                    "torch.rand({}, {})",
                    "torch.rand(*{})",
                    "torch.randint({}, {})",
                    "torch.triu({})",
                    "({}).half()",
                    "torch.rand(size={}, dtype={})",
                ),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)


@settings(FUZZ, max_examples=400)
@given(first=EXPRESSIONS, second=EXPRESSIONS)
def test_any_problem_file_gives_manifests(first, second):
    text = (
        f"n = 4\nt = torch.rand(n)\nk = {first}\ndef get_inputs():\n x = {second}\n return [t, x]\n"
        "def get_init_inputs():\n return [k]"
    )
    file = ProblemFile(1, 1, "1_Fuzzed.py", "0" * 40, text.encode())
    assert [manifest.kind for manifest in file.manifests] == ["OperationSpec", "WorkloadCase"]
    assert json.dumps([file.problem.shapes, file.problem.details], allow_nan=False)
