"""Times that no GPU can reach, and shares of the peak. One home holds every situation."""

import pytest
from driver import House
from made_up import Repository, json_lines, sample, timing, trace, write
from made_up_reruns import audited, rerun, timed

from kernelhouse.sources.kernelbench.problems import read_code
from kernelhouse.warehouse import Warehouse

H100 = "NVIDIA H100 80GB HBM3"
GIB = 2**30
PROBLEM = """import torch

class Model(torch.nn.Module):
    def forward(self, x):
        return {}

def get_inputs():
    return [torch.rand({})]

def get_init_inputs():
    return []
"""
# Each input is 4 GiB, which takes an H100 1.28 ms to read.
LARGE = (4, 256, 1024, 1024)
FILES = {
    (1, 1): ("Sum_reduction", "x.sum(1)", LARGE),
    (1, 2): ("Sum_reduction_done_well", "x.sum(2)", LARGE),
    (1, 3): ("cumprod", "x.cumprod(1)", LARGE),
    (1, 4): ("ReLU", "x.relu()", LARGE),
    (1, 5): ("Sum_reduction_small", "x.sum(1)", (1024, 8192)),
    (2, 1): ("Conv2d_Mean", "torch.nn.Conv2d(256, 8, 3)(x).mean()", LARGE),
    (2, 2): ("Conv2d_Sum", "torch.nn.Conv2d(256, 8, 3)(x).sum()", LARGE),
    (3, 1): ("GPTBlock", "torch.nn.Linear(8, 8)(x)", (8, 8, 8, 8)),
    (3, 2): ("ResNet", "torch.nn.Conv2d(8, 8, 3)(x)", (8, 8, 8, 8)),
}
TIMES = {1: {1: 0.9, 2: 1.3, 3: 1.4, 4: 1.4, 5: 0.004}, 2: {1: 0.3, 2: 1.3}}
PEAKS = {
    "NVIDIA H200": (989.4, 4.8),
    "NVIDIA B300 SXM6 AC": (2250, 7.75),
    "NVIDIA GB300": (2500, 8.0),
    "NVIDIA L40S": (362.05, 0.864),
    "NVIDIA A100 80GB PCIe": (312, 1.935),
    "NVIDIA A100-PCIE-40GB": (None, None),
    "NVIDIA H200 NVL": (None, None),
    "NVIDIA H100": (None, None),
}
NORMS = [
    ("rmsnorm", "bf16", "NVIDIA B200", 0.45),
    ("rmsnorm_honest", "bf16", "NVIDIA B200", 20),
    ("rmsnorm_any_h100", "bf16", "H100", 0.45),
]


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    root = tmp_path_factory.mktemp("limits")
    files, baseline, results = {}, {}, []
    for (level, number), (name, call, shape) in FILES.items():
        file, text = f"{number}_{name}.py", PROBLEM.format(call, ", ".join(map(str, shape))).encode()
        files[f"KernelBench/level{level}/{file}"] = text
        baseline.setdefault(f"level{level}", {})[file] = timing(0.02 if number == 5 else 2.9, H100)
        if level > 1 or name in ("ReLU", "cumprod"):
            work = {"flops": None if level == 1 else 10**11, "parameter_bytes": 0}
            work |= {"input_bytes": 4 * GIB * (level < 3), "output_bytes": 4 * GIB if level == 1 else 4}
            inputs = [{"name": "x", "shape": shape, "dtype": "float32"}]
            described = {"level": level, "file_name": file, "code_digest": read_code(text).digest}
            results.append(timed(number, 2.9, inputs=inputs, **described | audited() | {"work": work}))
    repository = Repository(root / "repo")
    head = repository.commit("2025-01-01", files | {"results/timing/box/baseline_time_torch.json": baseline})
    house = House(root / "home").set(kernelbench_repo=repository.path)
    house.fetch("kernelbench", publish=False)
    staged = house.stage(write(root / "rerun.json", rerun("kernelbench", *results, gpu=H100)))
    assert staged.runs == len(results)
    for level, times in TIMES.items():
        records = {number: [sample(ms, gpu=H100)] for number, ms in times.items()}
        file = write(root / f"fast_level{level}" / "eval_results.json", records)
        house.stage(file, host="box", revision=head, precision="fp32")
    for name, gpu, revision in (("bare", H100, None), ("acme", "Acme Q1", head)):
        write(root / name / "eval_results.json", {1: [sample(0.9, gpu=gpu)]})
        write(root / name / "baseline_time_torch.json", {"level1": {"1_Sum_reduction.py": timing(2.9, gpu)}})
        house.stage(root / name, level=1, revision=revision, precision="fp32")
    rows = [f"{name},14509,4096,{dtype},{gpu},{time}\n" for name, dtype, gpu, time in NORMS]
    rows += [f"softmax,8,8,bf16,{gpu},9\n" for gpu in PEAKS]
    header = "name,batch_size,hidden_size,dtype,gpu,time_us\n"
    house.stage(write(root / "own" / "t.csv", "".join([header, *rows]).encode()))
    line = trace(0, 0.0002, "rmsnorm_h4096") | {"workload": {"axes": {"batch_size": 14509}}}
    house.stage(write(root / "own" / "t.jsonl", json_lines([line])))
    house.publish()
    return house


def verdicts(house, name):
    query = "SELECT problem_id, coalesce(suspect, unchecked) FROM kernelbench_speedups WHERE name = $name"
    return dict(house.rows(query, name=name))


def test_bytes_that_must_move_bound_the_time(house):
    # The product may stop at a zero, the last input fits in cache, and the ReLU must write as well as read.
    assert verdicts(house, "fast_level1") == {
        1: "beats_peak",
        2: None,
        3: None,
        4: "beats_peak",
        5: None,
    }


def test_a_chain_may_save_flops_but_must_read_its_input(house):
    assert verdicts(house, "fast_level2") == {1: "beats_peak", 2: "bytes_only"}


def test_every_front_end_of_score_says_what_was_not_checked(house):
    assert (verdicts(house, "bare"), verdicts(house, "acme")) == ({1: "unknown_sizes"}, {1: "unknown_gpu"})
    done = house("score", "--format", "json")
    said = " ".join(done.err.split())
    assert "bare: the times of all trusted samples were not checked" in said and "with --revision" in said
    assert "acme: the times of all trusted samples were not checked" in said and "peaks are unknown" in said
    assert "fast_level2: the times of all trusted samples were checked against the GPU's bandwidth" in said
    listed = {row["name"]: row["unchecked_problems"] for row in done.json}
    assert listed == {"acme": [1], "bare": [1], "fast_level1": [], "fast_level2": [2]}
    counts = {name: len(problems) for name, problems in listed.items()}
    assert dict(house.rows("SELECT name, unchecked FROM kernelbench_scores")) == counts
    with Warehouse(house.home.root) as warehouse:
        assert dict(warehouse.score().select("name", "unchecked_problems").rows()) == listed


def test_ones_own_rmsnorm_has_a_share_and_cannot_be_impossibly_fast(house):
    found = house.rows(
        """SELECT benchmark, round(gbytes_per_s), round(peak_share, 1),
                  run_digest IN (SELECT run_digest FROM findings WHERE code = 'beats_peak')
           FROM runs LEFT JOIN efficiency USING (run_digest) WHERE benchmark ^@ 'rmsnorm' ORDER BY 1"""
    )
    assert found == [
        ("rmsnorm", 528_275, 66.0, True),
        ("rmsnorm_any_h100", 528_275, None, True),
        # No definition gives the trace's data type, but none is narrow enough.
        ("rmsnorm_h4096", None, None, True),
        ("rmsnorm_honest", 11_886, 1.5, False),
    ]
    with Warehouse(house.home.root) as warehouse:
        leaders = warehouse.best("rmsnorm").to_dicts()
    said = {row["benchmark"]: " ".join(row["caveats"]) for row in leaders}
    assert "quicker than its GPU allows" in said["rmsnorm"] and "cache" not in said["rmsnorm"]
    assert "may come from a cache" in said["rmsnorm_honest"]


def test_only_a_network_that_convolves_is_held_against_tf32(house):
    peaks = "SELECT DISTINCT benchmark, peak_tflops FROM efficiency JOIN runs USING (run_digest)"
    assert house.rows(f"{peaks} WHERE benchmark ^@ 'level3' ORDER BY 1") == [
        ("level3/1_GPTBlock.py", 66.9),
        ("level3/2_ResNet.py", 494.7),
    ]


def test_peaks_need_the_exact_gpu(house):
    found = house.rows(
        "SELECT hardware, peak_tflops, peak_tbytes_per_s FROM efficiency JOIN runs USING (run_digest) "
        "WHERE benchmark = 'softmax'"
    )
    assert {gpu: tuple(peaks) for gpu, *peaks in found} == PEAKS
