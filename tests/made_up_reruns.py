"""Small result files of `rerun kernelbench` and `rerun pyc`."""

from made_up import problem

from kernelhouse.kernels.kernelbench.problems import code_digest

GPU = "NVIDIA H100 PCIe"


def rerun(workload, *results, **changes):
    campaign = {
        "id": "first",
        "host": "lab",
        "commit": None,
        "cpu": "Some CPU",
        "gpu": GPU,
        "started_at": "2026-09-01T10:00:00+00:00",
        "complete": True,
        "environment": {"packages": {"triton": "3.6.0"}, "cuda": {"driver": "580.1", "cudnn": 91900}},
    }
    if workload == "pyc":
        campaign |= {"arch": "sm90", "nvcc": "13.0.88"}
    else:
        method = {"timer": "cuda_events", "warmups": 5, "flush_bytes": 2**28}
        campaign |= {"mode": "torch-eager", "precision": "fp32", "device": "cuda", "torch": "2.11.0"}
        campaign |= {"method": method}
    return {
        "format": f"kernelhouse-{workload}-rerun",
        "format_version": 1,
        "campaign": campaign | changes,
        "results": list(results),
    }


def timed(number, mean_ms, size=1024, **changes):
    """A KernelBench problem's result. A mean of None is a failure."""
    mean_ns = round((mean_ms or 0) * 1e6)
    return {
        "level": 1,
        "problem_id": number,
        "file_name": f"{number}_Problem.py",
        "code_digest": code_digest(problem(size)),
        "status": "measured" if mean_ms else "failed",
        "inputs": [{"name": "a", "shape": [size, size], "dtype": "float32"}] if mean_ms else None,
        "samples_ns": [mean_ns + step for step in (-200, -100, 0, 100, 200)] if mean_ms else [],
        "waits_on_host": False if mean_ms else None,
    } | changes


def audited(zeros_pass=False, ignores_inputs=False):
    """The changes to `timed` of a problem that was audited."""
    return {
        "work": {"flops": 2 * 1024**3, "input_bytes": 2**23, "parameter_bytes": 0, "output_bytes": 2**22},
        "audit": {
            "tolerance": 1e-4,
            "zeros_pass": zeros_pass,
            "ignores_inputs": ignores_inputs,
            "repeatable": True,
            "tf32_speedup": 2.5,
        },
    }


def kernel(name, *best_ms, **changes):
    """A PyC kernel's result, with the best time of each process."""
    return {
        "kernel": name,
        "code_digest": "0123456789abcdef",
        "status": "measured",
        "shape": "1024x1024x1024",
        "precision": "bf16",
        "runs": [{"best_ms": ms} for ms in best_ms],
        "check": {"shape": "512x512x512", "max_abs_diff": 0, "sees_nan": True},
    } | changes
