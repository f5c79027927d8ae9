"""The homes that the tests of searching, `best`, `show`, notes and the report's answers share."""

import made_up
from fake_sol import FakeSol, kernel, submission

from kernelhouse.sources.sol import definitions
from kernelhouse.sources.sol.api_replies import Definition
from kernelhouse.warehouse.model import manifest

H100 = "NVIDIA H100 80GB HBM3"
SQUARE = "level1/1_Square_matrix_multiplication_.py"
NORM = kernel(1, "025_rmsnorm_h4096", sizes=(16, 64, 8192))
GEMM = kernel(2, "007_gemm", tags=("gemm", "L1")) | {
    "axes": {axis: {"type": "var"} for axis in "mnk"},
    "inputs": {
        name: {"shape": list(shape), "dtype": "float16"} for name, shape in (("a", "mk"), ("b", "nk"))
    },
    "outputs": {"c": {"shape": ["m", "n"], "dtype": "float16"}},
    "workloads": [{"axes": {"m": m, "n": 4096, "k": 4096}} for m in (8, 8192)],
}
SCALE = {"scale": {"shape": ["m"], "dtype": "float8_e4m3fn"}}
FP8_MOE = GEMM | {"inputs": {"up_proj": {"shape": ["n", "k"], "dtype": "float8_e4m3fn"}}}


def catalog_run(
    of,
    name,
    axes,
    time_ns,
    *,
    gpu="NVIDIA B200",
    torch="2.9.1",
    by="fast_one",
    about="",
    family="traces",
    id=None,
):
    """Catalog rows for a run of one case of a SOL kernel's definition. A float is a score in seconds."""
    spec = definitions.operation(Definition.model_validate(of)).spec | {"family": manifest.kebab(name)}
    operation = manifest.OPERATION(spec, {"name": "op", "description": about})
    case = {"operationSpecDigest": operation.digest, "correctness": {"comparator": "close"}}
    workload = manifest.WORKLOAD_CASE(case | {"axes": axes, "tensors": {}}, {"name": "case"})
    protocol = manifest.PROTOCOL(
        {
            "harness": {"name": "bench", "version": "2"},
            "measurement": {"timer": "cuda_events", "primaryStatistic": "mean"},
            "comparability": {"family": family},
        },
        {"name": "protocol"},
    )
    environment = manifest.ENVIRONMENT(
        {
            "hardware": {"vendor": "nvidia", "product": gpu, "architecture": "unknown"},
            "software": {"framework": {"name": "pytorch", "version": torch}},
        },
        {"name": "box"},
    )
    code = manifest.IMPLEMENTATION(
        {
            "projectRevision": {"version": by},
            "operation": {"specDigest": operation.digest},
            "callable": {"language": "python"},
            "support": {"hardwareArchitectures": [], "dtypes": []},
            "source": {"contentDigest": operation.digest},
            "licensing": {"declared": "Apache-2.0"},
        },
        {"name": "code", "title": by, "sourceRefs": [{"url": f"https://example.org/{by}.py"}]},
    )
    run_id = id or "/".join(map(str, (name, *axes.values(), gpu.split()[-1], torch, by)))
    figure = (
        {"measurements": [{"metric": "score", "statistic": "geomean", "unit": "s", "value": time_ns}]}
        if isinstance(time_ns, float)
        else {"timing": {"primaryStatistic": "mean", "latencyNs": {"mean": time_ns}}}
    )
    result = {"status": "passed", "observedAt": "2026-03-01T00:00:00.000Z", **figure}
    result["sourceNative"] = {"source": "traces", "benchmark": name, "externalId": run_id}
    record = manifest.Conditions(operation, workload, protocol, environment).record(
        code, result, {"name": "run"}
    )

    def whole(m):
        return {"apiVersion": manifest.API_VERSION, "kind": m.kind, "metadata": m.metadata, "spec": m.spec}

    run = {"run": whole(record.run), "protocol": whole(protocol), "environment": whole(environment)}
    rows = {
        "sources": {"id": "s", "slug": "traces", "name": "Traces", "policy": {"license": "MIT"}},
        "operations": {"id": run_id, "semanticDigest": operation.digest, "manifest": whole(operation)},
        "workloads": {"id": run_id, "operationId": run_id, "manifest": whole(workload)},
        "implementations": {"id": run_id, "manifest": whole(code)},
        "benchmark_runs": {
            **dict.fromkeys(("id", "workloadId", "implementationId"), run_id),
            **{"runDigest": record.run.digest, "comparisonKey": record.comparison_key},
            **{"sourceId": "s", "manifest": run},
        },
    }
    return [{"table": table, "row": row} for table, row in rows.items()]


def _catalog():
    norm = {"of": NORM, "name": "rmsnorm_h4096", "about": "Captured from Llama 3.1 8B."}
    large = {"m": 8192, "n": 4096, "k": 4096}
    runs = [
        catalog_run(**norm, axes={"rows": 8192}, time_ns=33_554),
        catalog_run(**norm, axes={"rows": 8192}, time_ns=67_108, by="Slow & Steady"),
        catalog_run(**norm, axes={"rows": 16}, time_ns=7_000),
        catalog_run(**norm, axes={"rows": 16}, time_ns=7_100, torch="2.8.0"),
        catalog_run(**norm, axes={"rows": 170}, time_ns=8_000),
        catalog_run(**norm, axes={"rows": 64}, time_ns=7_500, gpu="NVIDIA GB200"),
        catalog_run(NORM, "rmsnorm/backward", {"rows": 16}, 9_000),
        catalog_run(NORM, "fused_add_rmsnorm", {"rows": 16}, 9_000),
        catalog_run(NORM, "gqa_paged_decode_h20", {"rows": 16}, 9_000),
        catalog_run(FP8_MOE, "fp8_moe_sparse_routing_and_dispatch", {"m": 8}, 9_000),
        catalog_run(GEMM, "gemm", large, 196_120),
        catalog_run(GEMM, "gemm", large, 0.000219053, gpu="NVIDIA H100"),
        catalog_run(GEMM | {"inputs": GEMM["inputs"] | SCALE}, "gemm_nvfp4", large, 100_000),
    ]
    return made_up.catalog(row for rows in runs for row in rows)


def prepare_searchable(house, folder):
    """SOL's suites, single cases of the same definitions, PyC, and KernelBench with a user's evaluation."""
    sol = FakeSol()
    sol.kernels = {1: NORM, 2: GEMM}
    sol.submissions = [
        submission(11, "Qian & Co", 0.8, 0.02, fast_1_count=2, fast_1_total=3),
        submission(12, "beta", 0.7, 0.03),
        submission(13, "beta", 0.6, 0.01428, kernel_id=2),
    ]
    repository = made_up.Repository(folder / "repo")
    names = ("1_Square_matrix_multiplication_.py", "2_Matmul_for_upper_triangular_matrices.py")
    timings = {"level1": dict.fromkeys(names, made_up.timing(2.66, H100))}
    revision = repository.commit(
        "2025-07-21",
        {f"KernelBench/level1/{name}": made_up.problem(4096) for name in names}
        | {"results/timing/box/baseline_time_torch.json": timings},
    )
    house.set(sol_url=sol.url, kernelbench_repo=repository.path)
    house.fetch("sol-execbench", "kernelbench", publish=False)
    sol.close()
    samples = [made_up.sample(ms, number, H100) for number, ms in enumerate((0.004, 0.15))]
    files = [
        made_up.write(
            folder / "mine" / "eval_results.json", {"1": samples, "9": [made_up.sample(None, gpu=H100)]}
        ),
        made_up.write(folder / "catalog.jsonl.zst", _catalog()),
        made_up.write(folder / "suite.json", {"rows": [made_up.readout("hopper_gemm", 0.5)]}),
    ]
    house.load(*files, level=1, revision=revision, precision="fp32")


def _definition(shape, **constants):
    axes = {name: {"type": "var"} for name in shape if name not in constants}
    tensor = {"shape": shape, "dtype": "bfloat16"}
    return NORM | {
        "axes": axes | {name: {"type": "const", "value": value} for name, value in constants.items()},
        "inputs": {"x": tensor},
        "outputs": {"y": tensor},
    }


def prepare_model_kernels(house, folder):
    """A model's kernels, which name their sizes in different ways, and a SOL kernel on two stacks."""
    sol = FakeSol()
    sol.kernels = {1: NORM}
    sol.submissions = [
        submission(number, user, 1 - 10 * time_ms, time_ms, evaluation_stack_version=stack)
        for number, user, time_ms, stack in (
            (11, "a", 0.02, "v1.9"),
            (12, "b", 0.03, "v1.9"),
            (13, "c", 0.04, "v1.10"),
        )
    ]
    house.set(sol_url=sol.url)
    house.fetch("sol-execbench", publish=False)
    sol.close()
    house.load(made_up.write(folder / "catalog.jsonl.zst", made_up.catalog(model_kernel_rows())))


def model_kernel_rows():
    def run(*arguments, about="Captured from Qwen3-235B-A22B.", **more):
        return catalog_run(*arguments, about=about, **more)

    sequences = _definition(["batch", "seq", "hidden"], hidden=4096)
    decode = _definition(["batch_size", "head_dim"], head_dim=128, page_size=16)
    prefill = _definition(["total_q", "head_dim"], head_dim=128)
    liger = {"family": "liger_kernel_bench", "about": ""}
    runs = [
        *(run(GEMM, "gemm", {"m": m, "n": 4096, "k": 4096}, 10_000 + m) for m in (1, 64, 8192)),
        run(GEMM, "gemm", {"m": 64, "n": 4096, "k": 4096}, 10_100, id="a repeat"),
        run(NORM, "rmsnorm_h4096", {"rows": 64}, 7_000, about="Captured from Qwen3-235B."),
        run(_definition(["rows", "hidden"], hidden=128), "rmsnorm_h128", {"rows": 64}, 6_000),
        run(sequences, "megatron_rms_norm", {"batch": 1, "seq": 4096}, 29_000, about=""),
        run(_definition(["batch", "c", "h"], c=8, h=32), "softmax", {"batch": 64}, 5_000, about=""),
        *(
            run(decode, "gqa_paged_decode", {"batch_size": 64, "num_kv_indices": pages}, 10 * pages)
            for pages in (2048, 8192)
        ),
        *(
            run(
                prefill, "gqa_ragged_prefill", {"len_indptr": batch + 1, "total_q": q, "total_kv": q}, 100 * q
            )
            for batch, q in ((1, 8192), (64, 640))
        ),
        run(sequences, "moe", {"batch": 2, "seq": 8192}, 6_000_000_000),
        *(run(sequences, "moe", {"batch": 1, "seq": 8192}, 10_000_000 + n, by=f"user{n}") for n in range(10)),
        *(
            run(
                sequences,
                "swiglu",
                {"batch": 1, "seq": 8},
                time_ns,
                id=f"swiglu/forward/{provider}/{time_ns}",
                **liger,
            )
            for provider, time_ns in (("plain", 8_000), ("plain", 8_100), ("tiled", 9_000))
        ),
    ]
    return [row for rows in runs for row in rows]


def prepare_measured(house, folder):
    """The sample's PyC rows and their bundled reruns, a user's rates, and their times at two commits."""
    house.fetch("pyc", sample=True, publish=False)
    house.fetch("pyc-local", publish=False)
    rates = b"N,Triton (GB/s),Torch (GB/s)\n1024,300.0,295.0\n2048,624.32,312.16\n"
    house.stage(made_up.write(folder / "softmax.csv", rates))
    for commit, mine_us in (("aaa1111", 10), ("bbb2222", 14)):
        table = f"name,implementation,time_us\nalone,mine,{mine_us}\nrace,mine,{mine_us}\nrace,theirs,12\n"
        file = made_up.write(folder / f"{commit}.csv", table.encode())
        house.stage(file, name="main", host="box", gpu="Acme Q1", commit=commit)
    house.publish()
