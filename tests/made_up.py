"""Small inputs in each upstream's format, written for these tests."""

import hashlib
import json
import os
import subprocess

import rfc8785
import zstandard

PROBLEM = '''"""{docstring}"""
import torch

class Model(torch.nn.Module):
    def forward(self, a, b):
        return torch.matmul(a, b)

N = {size}

def get_inputs():
    a = torch.rand(N, N)
    b = torch.rand(N, N)
    return [a, b]

def get_init_inputs():
    return []
'''


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content, indent=1).encode())
    return path


def problem(size, docstring="A product."):
    return PROBLEM.format(size=size, docstring=docstring).encode()


def timing(mean, gpu="NVIDIA H100 PCIe", **changes):
    spread = {"std": mean / 1000, "min": mean * 0.99, "max": mean * 1.01, "num_trials": 100}
    return {"mean": mean, **spread, "hardware": gpu} | changes


def baseline(*means, gpu="NVIDIA H100 PCIe"):
    return {"level1": {f"{n}_Problem.py": mean and timing(mean, gpu) for n, mean in enumerate(means, 1)}}


def sample(runtime, sample_id=0, gpu="NVIDIA H100 PCIe", compiled=True, **metadata):
    """A record of `eval_results.json`; a runtime of None is an incorrect kernel."""
    return {
        "sample_id": sample_id,
        "compiled": compiled,
        "correctness": runtime is not None,
        "metadata": {"hardware": gpu, **metadata},
        "runtime": runtime or -1.0,
        "runtime_stats": timing(runtime, gpu) if runtime else {},
    }


def evaluation(*runtimes):
    return {str(n): [sample(runtime)] for n, runtime in enumerate(runtimes, 1)}


def readout(kernel, best_ms, **changes):
    return {
        "kernel": kernel,
        "arch": "sm90",
        "shape": "1024x1024x1024",
        "precision": "bf16",
        "best_ms": best_ms,
    } | changes


def trace(rows, latency_ms, definition="007_rms_norm", gpu="NVIDIA B200", clock="10:00:00"):
    """A line of a trace file; a latency of None is a failed case."""
    return {
        "definition": definition,
        "solution": "mine",
        "workload": {"axes": {"rows": rows}},
        "evaluation": {
            "status": "PASSED" if latency_ms else "INCORRECT_NUMERICAL",
            "environment": {"hardware": gpu, "libs": {"torch": "2.9.0"}},
            "timestamp": f"2026-09-06T{clock}",
            "correctness": {"max_absolute_error": "NaN", "max_relative_error": "Infinity"},
            "performance": latency_ms and {"latency_ms": latency_ms, "reference_latency_ms": 0.0},
        },
    }


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def cg_worker(samples, iterations=None, repetitions=1):
    """A `cgbench` artifact for dense-1024; `samples` maps each candidate to its rounds."""
    results = [
        {
            "name": name,
            "status": "measured",
            "solver_status": "converged",
            "iterations": (count := (iterations or {}).get(name, 70)),
            "matvecs": count + 3,
            "restarts": 1,
            "round_elapsed_ns": rounds,
        }
        for name, rounds in samples.items()
    ]
    case = {
        "case": {"name": "dense-1024", "size": 1024},
        "sampling": {"repetitions": repetitions},
        "results": results,
    }
    return {
        "schema_version": 1,
        "spec": {"suite": "cpu-dense-f64-v1", "scope": "prepared", "seed": 20261017, "solver": {}},
        "environment": {"cpu": "Test CPU"},
        "cases": [case],
    }


def cg_campaign(*workers, id="first"):
    campaign = {"id": id, "host": "bench-box", "started_at": "2026-12-01T10:00:00Z"}
    return {
        "format_version": 1,
        "campaign": campaign,
        "workers": [w | {"configuration": "dense"} for w in workers],
    }


class Repository:
    """A real git repository in KernelBench's layout."""

    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments, date="2025-01-01T00:00:00Z"):
        who = {
            f"GIT_{role}_{field}": value
            for role in ("AUTHOR", "COMMITTER")
            for field, value in (("NAME", "test"), ("EMAIL", "test@example.org"), ("DATE", date))
        }
        environment = os.environ | who | {"GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.check_output(
            ["git", "-C", self.path, *arguments], env=environment, text=True
        ).strip()

    def commit(self, date, files):
        for name, content in files.items():
            write(self.path / name, content)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "change", date=f"{date}T12:00:00+02:00")
        return self.git("rev-parse", "HEAD")


def _digest(value):
    return "sha256:" + hashlib.sha256(rfc8785.dumps(value)).hexdigest()


def _manifest(kind, spec, **metadata):
    """A manifest and its digest, by the reference package rather than by our code."""
    body = {"apiVersion": "kernelindex.dev/v1alpha1", "kind": kind, "spec": spec}
    return body | {"metadata": {"name": "made-up", **metadata}}, _digest(body)


def catalog_rows(seconds_by_user, axes=None, gpu="NVIDIA B200", architecture="sm_100"):
    """A catalog with one GEMM contest whose scores are in seconds."""
    tensor = {"shape": ["m", "k"], "dtype": "bf16"}
    operation, operation_digest = _manifest(
        "OperationSpec",
        {
            "family": "gemm",
            "axes": {axis: {"role": "variable", "type": "integer"} for axis in "mnk"},
            "inputs": [{"name": "a", "tensor": tensor}],
            "outputs": [{"name": "c", "tensor": tensor}],
            "semantics": {"mutation": "none", "determinism": "unspecified"},
        },
    )
    correctness = {"comparator": "exact"}
    workload, workload_digest = _manifest(
        "WorkloadCase",
        {
            "operationSpecDigest": operation_digest,
            "axes": axes or {"m": 8, "n": 16, "k": 32},
            "tensors": {},
            "correctness": correctness,
        },
    )
    protocol, protocol_digest = _manifest(
        "BenchmarkProtocol",
        {
            "harness": {"name": "made up"},
            "measurement": {"timer": "wall_clock", "primaryStatistic": "geomean"},
            "comparability": {"family": "contest"},
        },
    )
    environment, environment_digest = _manifest(
        "ExecutionEnvironment",
        {
            "hardware": {"vendor": "nvidia", "product": gpu, "architecture": architecture},
            "software": {},
        },
    )
    shared = {"workload": workload_digest, "protocol": protocol_digest, "environment": environment_digest}
    key = _digest(
        {
            "v": 1,
            "operation": operation_digest,
            **shared,
            "correctness": _digest({"correctness": correctness}),
            "metric": "score:geomean:s",
        }
    )
    rows = [
        (
            "sources",
            {
                "id": "s",
                "slug": "contest",
                "name": "A contest",
                "policy": {"license": "Contest terms", "attribution": "The contest"},
            },
        ),
        (
            "operations",
            {"id": "o", "name": "gemm", "semanticDigest": operation_digest, "manifest": operation},
        ),
        (
            "workloads",
            {"id": "w", "operationId": "o", "workloadDigest": workload_digest, "manifest": workload},
        ),
        ("serving_runs", {"id": "not a kernel"}),
    ]
    for user, seconds in seconds_by_user.items():
        implementation, implementation_digest = _manifest(
            "ImplementationRevision",
            {
                "projectRevision": {"version": f"submission-{user}"},
                "operation": {"specDigest": operation_digest},
                "callable": {"language": "python"},
                "support": {"hardwareArchitectures": [], "dtypes": []},
                "source": {"contentDigest": _digest(user)},
                "licensing": {},
            },
            authors=[{"name": user}],
            sourceRefs=[{"url": f"https://example.org/code/{user}"}],
        )
        run, run_digest = _manifest(
            "BenchmarkRun",
            {
                "status": "passed",
                "observedAt": "2026-03-01T00:00:00.000Z",
                "measurements": [{"metric": "score", "statistic": "geomean", "unit": "s", "value": seconds}],
                "sourceNative": {
                    "source": "contest",
                    "benchmark": "small-gemm/3",
                    "externalId": "submission/1",
                },
                "implementationDigest": implementation_digest,
                **{f"{part}Digest": value for part, value in shared.items()},
            },
        )
        rows += [
            (
                "implementations",
                {"id": user, "implementationDigest": implementation_digest, "manifest": implementation},
            ),
            (
                "benchmark_runs",
                {
                    "id": user,
                    "runDigest": run_digest,
                    "comparisonKey": key,
                    "sourceId": "s",
                    "workloadId": "w",
                    "implementationId": user,
                    "manifest": {"run": run, "protocol": protocol, "environment": environment},
                },
            ),
        ]
    return [{"table": table, "row": row} for table, row in rows]


def catalog(rows):
    return zstandard.compress(json_lines(rows))
