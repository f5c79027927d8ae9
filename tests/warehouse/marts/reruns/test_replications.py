import duckdb
import pytest
from driver import House
from made_up import Repository, baseline, problem, readout, sample, write
from made_up_reruns import audited, kernel, rerun, timed

from kernelhouse.warehouse.marts.reruns.verdicts import describe_verdicts
from kernelhouse.warehouse.storage.database import Database

TIMINGS = "results/timing/{}/baseline_time_torch{}.json"
BUNDLED_REVISION = "423217d9fda91e0c2d67e4a43bf62f96f6d104f1"


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replications")
    repository = Repository(folder / "repository")
    commit = repository.commit(
        "2025-07-21",
        {f"KernelBench/level1/{n}_Problem.py": problem(1024) for n in range(1, 10)}
        | {
            TIMINGS.format("same", ""): baseline(*[2.0] * 8, None),
            TIMINGS.format("same", "_compile_inductor_default"): baseline(2.0),
            TIMINGS.format("other", ""): baseline(2.0, gpu="NVIDIA A10"),
        },
    )
    published = [
        readout("a", 0.2),
        readout("a", 0.2, shape="512^3"),
        readout("a", 0.2, precision="fp16"),
        readout("short", 0.009),
        readout("ada", 0.2, arch="sm89"),
    ]
    house = House(folder / "home").set(
        kernelbench_repo=repository.path, pyc_url=write(folder / "suite.json", {"rows": published})
    )
    house.fetch("kernelbench", "pyc", "kernelbench-local", publish=False)
    files = {
        "eager": rerun(
            "kernelbench",
            timed(1, 2.2, **audited(zeros_pass=True, ignores_inputs=True)),
            timed(2, 1.8, **audited()),
            timed(3, 1.7),
            timed(4, 3.0, waits_on_host=True),
            timed(5, 2.0, size=2048),
            timed(6, None, reason="ValueError: no"),
            timed(7, 2.0, size=64, file_name="7_Of_my_own.py"),
            timed(8, 2.0, file_name="8_Renamed.py"),
            timed(9, 2.0),
            commit=commit,
        ),
        "bf16": rerun("kernelbench", timed(1, 2.0), id="bf16", precision="bf16"),
        "pyc": rerun("pyc", kernel("a", 0.21), kernel("short", 0.010), kernel("ada", 0.2), id="pyc"),
        "no nvcc": rerun("pyc", kernel("a", status="ineligible", reason="no nvcc"), id="no nvcc"),
    }
    # Its folder gives this evaluation the bundled reruns' host, and it has their GPU, revision and precision.
    files["kernelhouse-h100/eval_results"] = {"1": [sample(1.0, gpu="NVIDIA H100 80GB HBM3")]}
    paths = [write(folder / f"{name}.json", file) for name, file in files.items()]
    house.load(*paths, level=1, revision=BUNDLED_REVISION, precision="fp32")
    return house


def test_kernelbench_pairs_on_problem_mode_and_precision(house):
    assert house.rows(
        "SELECT external_id.replace('_Problem.py', ''), verdict, round(ratio, 3), note LIKE '%from the CPU%' "
        "FROM replications p JOIN runs USING (run_digest) WHERE published_source = 'kernelbench' ORDER BY ALL"
    ) == [
        ("other/torch/level1/1", "other_gpu", None, None),
        ("same/torch/level1/1", "reproduced", 1.1, None),
        ("same/torch/level1/2", "reproduced", 0.9, None),
        ("same/torch/level1/3", "differs", 0.85, False),
        ("same/torch/level1/4", "differs", 1.5, True),
        ("same/torch/level1/5", "other_code", None, False),
        ("same/torch/level1/8", "reproduced", 1.0, None),
    ]


def test_pyc_pairs_on_the_architecture_and_says_so(house):
    assert house.rows(
        "SELECT implementation, verdict, round(ratio, 2), note LIKE '%on the architecture%', "
        "note LIKE '%their intervals%' FROM replications WHERE published_source = 'pyc' ORDER BY ALL"
    ) == [
        ("a", "reproduced", 1.05, True, False),
        ("ada", "other_gpu", None, None, None),
        ("short", "differs", 1.11, True, True),
    ]


def test_a_replication_changes_no_evidence_and_allows_no_comparison(house):
    published, rerun_digest = house.one("SELECT run_digest, rerun_digest FROM replications WHERE ratio = 1")
    assert house.one("SELECT evidence, group_size FROM leaderboard WHERE run_digest = $d", d=published) == (
        "reported",
        1,
    )
    house("compare", published, rerun_digest, status=3)


def test_a_campaigns_verdicts_are_counted_in_a_sentence(house):
    with Database(house.home) as db:
        assert describe_verdicts(db, "first") == (
            "Published runs: 3 reproduced within 10%, 2 more than 10% apart (1 waiting on the host), "
            "1 of other code, 1 on other hardware."
        )
        assert "none was checked" in describe_verdicts(db, "bf16")
        assert describe_verdicts(db, "no nvcc").startswith("Nothing was timed")


def test_an_export_has_a_replication_only_with_both_of_its_sources(house, tmp_path):
    def exported(*sources):
        house("export", tmp_path, *(f"--source={source}" for source in sources))
        return duckdb.read_parquet(str(tmp_path / "replications.parquet")).select("source").fetchall()

    assert exported("kernelbench-local", "pyc") == []
    assert exported("kernelbench-local", "pyc", "pyc-local") == [("pyc-local",)] * 3


def test_counted_work_holds_for_the_published_problem_with_that_code(house):
    assert house.rows(
        "SELECT source, precision, w.flops, w.least_bytes FROM core.counted_work w "
        "JOIN problems USING (problem_key) WHERE benchmark = 'level1/1_Problem.py' ORDER BY source"
    ) == [(source, "fp32", 2**31, 3 * 2**22) for source in ("kernelbench", "kernelbench-local")]
    counted = "SELECT count(*) FROM efficiency JOIN runs r USING (run_digest) WHERE r.benchmark = $name"
    assert house.one(counted, name="level3/11_VGG16.py") >= 1
    assert house.one(counted, name="level3/35_LSTM.py") == 0


def test_bundled_reruns_are_credited_to_kernelhouse_and_a_users_to_nobody(house):
    assert house.rows(
        "SELECT DISTINCT family, licence, credit FROM provenance JOIN runs USING (run_digest, source) "
        "WHERE source = 'kernelbench-local' ORDER BY family"
    ) == [("kernelbench_bundled_rerun", "Apache-2.0", "kernelhouse"), ("kernelbench_rerun", None, None)]


def test_a_bundled_rerun_is_no_baseline_even_for_an_evaluation_of_its_host(house):
    assert house.one("SELECT host, revision, precision FROM kernelbench_evaluations") == house.one(
        "SELECT DISTINCT host, revision, precision FROM kernelbench_audit WHERE bundled"
    )
    assert house.one("SELECT count(*) FROM kernelbench_speedups") == 0


def test_the_audit_has_a_row_for_each_audited_problem_of_each_rerun(house):
    assert house.rows(
        "SELECT level, problem_id, zeros_pass, ignores_inputs, tf32_speedup FROM kernelbench_audit "
        "WHERE NOT bundled ORDER BY ALL"
    ) == [(1, 1, True, True, 2.5), (1, 2, False, False, 2.5)]


def test_the_bundled_audit_finds_the_problems_whose_check_proves_nothing(house):
    def problems(condition):
        found = f"SELECT level || '/' || problem_id FROM kernelbench_audit WHERE bundled AND {condition}"
        return set(house.column(found))

    zeros = {"1/23", "1/37", "2/9", "2/23", "2/38", "2/80", "2/83"}
    constant = {"1/95", "2/36", "2/42", "2/65", "3/3", "3/7", "3/11", "3/12", "3/18", "3/28", "3/35"}
    assert len(problems("true")) == 250
    assert problems("zeros_pass") == zeros
    assert problems("ignores_inputs") == zeros | constant
    assert problems("NOT repeatable") == {"2/66"}
    assert len(problems("tf32_speedup > 1.5")) == 58
