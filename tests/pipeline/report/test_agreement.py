"""The report's search and Operations, in a real browser, held to `find`, `best` and `compare`."""

import re
import shlex
from contextlib import closing

import agreement
import made_up
import pytest
from browser import DESKTOP, PHONE, offline_page
from fake_sol import FakeSol, submission
from made_up_library import LibraryRepository, gemms
from made_up_timings import table
from playwright.sync_api import expect
from report_reader import CUT_OFF, HOSTILE, Reader
from searchable_homes import GEMM, NORM, SQUARE, catalog_run, model_kernel_rows, prepare_searchable

from kernelhouse.warehouse.storage.database import Database

# No case has n=4096, but some are on each side of it.
SUITE = GEMM | {
    "id": 3,
    "name": "004_matmul_v2",
    "workloads": [{"axes": {"m": size, "n": size, "k": size}} for size in (128, 5120)],
}
NOTE = f"Twice as slow\nhere {HOSTILE}"


def add_to_searchable(house, folder):
    """A suite of many sizes, a model's kernels, GPUs under several names, a library and a note."""
    with closing(FakeSol()) as sol:
        sol.kernels = {1: NORM, 2: GEMM, 3: SUITE}
        sol.submissions = [
            submission(11, "Qian & Co", 0.8, 0.02),
            submission(12, "beta", 0.9, 0.015, evaluation_stack_version="v1.0"),
            submission(13, "beta", 0.6, 0.01428, kernel_id=2),
            submission(4014, "Ada | SF Tensor", 0.6, 0.03, kernel_id=3),
        ]
        library = LibraryRepository(folder / "library")
        library.table("h100_sxm/gemm/vllm/0.24.0/gemm", gemms())
        house.set(sol_url=sol.url, aiconfigurator_repo=library.path)
        house.set(aiconfigurator_revision=library.commit("2026-05-01", {}))
        house.fetch("sol-execbench", "aiconfigurator", publish=False)
    rows = model_kernel_rows()
    # Between them, these names have both "sf" and "tensor".
    for name, torch in (("transfer", "2.9.1"), ("transfer", "2.8.0"), ("tensor_copy", "2.9.1")):
        rows += catalog_run(GEMM, name, {"m": 1, "n": 1, "k": 1}, 1_000, torch=torch)
    house.stage(made_up.write(folder / "more.jsonl.zst", made_up.catalog(rows)))
    for n, gpu in enumerate(("NVIDIA H100 PCIe", "H100-PCIe", "H100", "AMD Instinct MI300X", "RTX4090")):
        times = [("gemm", m, m, m, "bf16", us) for m, us in ((512, 4.0), (1024, 9.0), (2048, 36.0))]
        file = made_up.write(folder / "times.csv", table(times, "name,m,n,k,dtype,time_us"))
        house.stage(file, name="gemm nightly", commit=f"aaa111{n}", gpu=gpu)
    house.note("submission/11", NOTE, "not-reproduced")
    last = house("best", "gemm", "--format", "json").json
    last = [line for line in last if line["match"] != "suite"][-1]
    house.note(last["leader_digest"], "Not on ours", "not-reproduced")
    house.publish()
    house("report", house.home.report)


@pytest.fixture(scope="module")
def home(shared_home):
    searchable = shared_home(prepare_searchable)

    def prepare_agreed(house, folder):
        add_to_searchable(house.copy_of(searchable), folder)

    return shared_home(prepare_agreed)


@pytest.fixture(scope="module")
def db(home):
    with Database(home.home) as db:
        yield db


@pytest.fixture(scope="module")
def tab(browser, home):
    with offline_page(browser, home.home.report, viewport=DESKTOP) as page:
        yield Reader(page, home.home.report)


def test_generated_searches_find_the_groups_that_find_does(tab, db):
    faults, found = agreement.search_faults(tab.page, db, list(agreement.searches(db, 1, 200)))
    assert faults == []
    assert 100 < sum(map(bool, found)) < 200


def test_generated_operations_have_the_lines_and_caveats_of_best(tab, db):
    faults, answers = agreement.operation_faults(tab.page, db, list(agreement.operations(db, 1, 300)))
    assert faults == []
    assert {line[1] for lines, _ in answers for line in lines} == {"exact", "below", "above", "suite"}
    assert 150 < sum(bool(lines) for lines, _ in answers) < 300


def test_groups_are_kept_apart_by_the_facets_that_compare_names(tab, db):
    faults, named = agreement.apart_faults(tab.page, db)
    assert faults == [] != named
    tab.open(q="transfer")
    [[_, _, why]] = tab.cells(".apart")
    assert re.fullmatch(r"environment.software.pytorch.version is 2\.\d\.\d \(here: 2\.\d\.\d\)", why)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("square gemm H100 SXM5", SQUARE),
        ("SF Tensor", "004_matmul_v2"),
        ("Ada | SF Tensor", "004_matmul_v2"),
        ("l1-004", "004_matmul_v2"),
        ("level 1 problem 1", SQUARE),
        ("1/01", SQUARE),
        ("4014", "004_matmul_v2"),
        ("gemm nightly aaa1110", "gemm"),
    ],
)
def test_the_page_and_find_take_the_words_that_people_use(tab, home, text, name):
    tab.open()
    found = home("find", text, "--format", "json").json
    assert set(tab.search(text)) == {row["benchmark"] for row in found} == {name}


def test_a_gpu_menu_has_each_gpu_once(tab):
    names = ["Every GPU", "AMD Instinct MI300X", "NVIDIA B200", "NVIDIA GB200", "NVIDIA H100 (every variant)"]
    names += ["NVIDIA H100 80GB HBM3", "NVIDIA H100 PCIe", "RTX4090"]
    tab.open(gpu="h100pcie")
    assert tab("#gpu option").all_text_contents() == names
    expect(tab("#gpu")).to_have_value("NVIDIA H100 PCIe")
    tab.open(view="operations", op="gemm")
    assert tab("#choose-gpu option").all_text_contents() == [name for name in names if "GB200" not in name]


def test_a_suite_with_sizes_on_both_sides_is_shown(tab):
    tab.open(view="operations", op="gemm", gpu="B200", dtype="fp16", axis="n=4096")
    assert "004_matmul_v2suite of 2 cases not the time at n=4096" in [row[0] for row in tab.cells(".suites")]
    assert "5120" in tab("#values-n option").evaluate_all("options => options.map(o => o.value)")


def test_m_n_and_k_are_chosen_together_and_the_nearest_are_offered(tab, home):
    tab.open(view="operations", op="gemm", gpu="H100 PCIe")
    for name, size in (("m", "600"), ("n", "512"), ("k", "512")):
        tab(f"#axis-{name}").fill(size)
    tab("#axis-k").press("Enter")
    expect(tab.page).to_have_url(re.compile("axis=m%3D600%2Cn%3D512%2Ck%3D512"))
    expect(tab("#axis-k")).to_be_focused()
    [shown] = {row[0] for row in tab.cells(".cases")}
    assert shown == "gemm nearest belowk=512 m=512 n=512 m=512, not 600"
    done = home(*shlex.split(tab("#command code").inner_text())[1:])
    assert tab("#operations .notice").inner_text() in done.err
    assert done.out.count("m=512, not 600") == len(tab.cells(".cases"))

    tab("#choose-axis").select_option("num_tokens")
    tab.page.keyboard.type("512 1024")
    for name in "mnk":
        tab(f"#axis-{name}").clear()
    tab("#show-size").click()
    assert {row[1] for row in tab.cells(".cases")} == {"4.000 µs", "9.000 µs"}
    expect(tab("#operations .notice")).to_have_count(0)


@pytest.mark.parametrize(
    ("spelled", "plain"),
    [
        ({"op": "matmul", "dtype": "bfloat16"}, {"op": "gemm", "dtype": "bf16"}),
        ({"op": "gemm", "gpu": "hopper"}, {"op": "gemm", "gpu": "H100"}),
        ({"op": "rmsnorm", "axis": "hidden=4096"}, {"op": "rmsnorm", "axis": "hidden_size=4096"}),
        ({"op": "rmsnorm", "pass": "bwd"}, {"op": "rmsnorm", "pass": "backward"}),
    ],
)
def test_a_link_takes_the_spellings_of_best(tab, spelled, plain):
    def shown(state):
        tab.open(view="operations", **state)
        return tab.cells(".cases"), tab("#operations select").evaluate_all("all => all.map(s => s.value)")

    assert shown(spelled) == shown(plain)


@pytest.mark.parametrize(
    ("axis", "said"),
    [("m=big", "not “m=big”"), ("heads=8", "No match has the axis heads."), ("m=1," * 2 + "=", "not “=”")],
)
def test_a_size_that_cannot_be_had_says_why(tab, axis, said):
    tab.open(view="operations", op="gemm", axis=axis)
    expect(tab("#operations .empty")).to_contain_text(said)
    assert tab("#command").count() == ("No match" in said)


def test_the_page_says_where_the_command_has_library_times(tab, home):
    tab.open(view="operations", op="gemm", gpu="H100", axis="m=64,n=4096,k=4096")
    expect(tab("#command")).to_contain_text("it also gives the libraries' times")
    assert "vLLM 0.24.0" in home(*shlex.split(tab("#command code").inner_text())[1:]).out
    tab.open(view="operations", op="rmsnorm")
    expect(tab("#command")).not_to_contain_text("libraries")


def test_a_leaders_note_is_in_operations_and_in_best(tab, home):
    said = "note: not-reproduced “Twice as slow here </script>"
    assert said in " ".join(home("best", "rmsnorm").out.split())
    tab.open(view="operations", op="rmsnorm")
    leaders = {row[-2].split()[0]: row[-2] for row in tab.cells(".suites")}
    assert said in leaders["Qian"] and "old stack" not in leaders["Qian"]
    assert "old stack" in leaders["beta"] and "note" not in leaders["beta"]


def test_a_doubted_leader_is_named_though_its_line_is_folded_away(tab, home):
    cases = [line for line in home("best", "gemm", "--format", "json").json if line["match"] != "suite"]
    [noted] = [line for line in cases if "Not on ours" in str(line["remarks"])]
    tab.open(view="operations", op="gemm")
    expect(tab(".cases table")).not_to_contain_text("Not on ours")
    expect(tab(".cases p code")).to_have_text("kernelhouse show RUN")
    tab(".cases .doubted li").filter(has_text="note: not-reproduced").get_by_role("link").click()
    expect(tab("#group a.id")).to_have_text(f"#{noted['group_key'][7:19]}")
    expect(tab(".board")).to_contain_text("Not on ours")


def test_a_phone_shows_the_whole_of_a_size_a_note_and_a_facet(tab):
    tab.page.set_viewport_size(PHONE)
    try:
        for state in ({"view": "operations", "op": "rmsnorm", "axis": "rows=100"}, {"q": "transfer"}):
            tab.open(**state)
            if "q" in state:
                tab("#problems a").click()
            assert tab.page.evaluate(CUT_OFF) == []
    finally:
        tab.page.set_viewport_size(DESKTOP)
