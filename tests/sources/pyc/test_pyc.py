import json

import pytest
from driver import House
from made_up import readout, write
from readers import tables_of

REPEATED = readout("repeated", 0.3, lane="repeats")
SPELLINGS = [
    readout("a", 0.3),
    readout("b", 0.2, shape="1024^3", precision="BF16", arch="sm_90"),
    readout("c", "0.1", shape="1024 x 1024 x 1024", precision="bfloat16", arch=9.0),
    readout("other lane", 0.05, lane="perf"),
]
SHAPELESS = [readout("shapeless a", 0.3, shape=None), readout("shapeless b", 0.2, shape=None)]


def fetch(house, *rows):
    file = write(house.home.root.with_name("suite.json"), {"rows": rows, "plots": []})
    return house.set(pyc_url=file).fetch("pyc", publish=False)


def of(rows):
    return f"implementation IN {tuple(row['kernel'] for row in rows)}"


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    """A file with one row twice, the file that overwrote it, and then an empty one."""
    house = House(tmp_path_factory.mktemp("pyc") / "home")
    fetch(house, REPEATED, REPEATED)
    fetch(house, readout("repeats later", 0.2, lane="repeats"), REPEATED, *SPELLINGS, *SHAPELESS)
    house.emptied = fetch(house)
    house.publish()
    return house


def test_spellings_of_one_shape_precision_and_architecture_are_one_group(fetched):
    columns = "implementation, rank, group_size, statistic"
    assert fetched.rows(f"SELECT {columns} FROM leaderboard WHERE {of(SPELLINGS)} ORDER BY ALL") == [
        ("a", 3, 3, "min"),
        ("b", 2, 3, "min"),
        ("c", 1, 3, "min"),
        ("other lane", 1, 1, "min"),
    ]


def test_rows_that_lack_a_facet_are_ranked_against_nothing(fetched):
    assert fetched.column(f"SELECT group_size FROM leaderboard WHERE {of(SHAPELESS)}") == [1, 1]
    a, b = fetched.column(f"SELECT run_digest FROM runs WHERE {of(SHAPELESS)}")
    assert fetched("compare", a, b, "--format", "json", status=3).json["differences"] == [
        {"facet": "shape", "a": None, "b": None}
    ]


def test_repeated_rows_and_overwritten_files_are_all_kept(fetched):
    columns = "implementation, listed, observed_at"
    assert fetched.rows(f"SELECT {columns} FROM runs WHERE implementation ^@ 'repeat' ORDER BY ALL") == [
        ("repeated", False, None),
        ("repeated", True, None),
        ("repeats later", True, None),
    ]


def test_throughput_is_checked_against_the_unrounded_time(house):
    flops = 2 * 1024**3
    snapshot = fetch(
        house,
        readout("rounded", 0.009, tflops=flops / 0.00851e9),
        readout("wrong", 0.009, tflops=flops / 0.0084e9),
        readout("unchecked", 0.009, skip_reference=1),
    )
    assert {
        run["implementation"]: [finding["code"] for finding in json.loads(run["findings"] or "[]")]
        for run in tables_of(snapshot)["runs"]
    } == {"rounded": [], "wrong": ["throughput_mismatch"], "unchecked": ["correctness_unchecked"]}


def test_an_emptied_file_fails_the_fetch_and_keeps_the_last_rows(fetched):
    assert not fetched.emptied.complete
    assert fetched.column(f"SELECT listed FROM runs WHERE {of(SPELLINGS)}") == [True] * 4
