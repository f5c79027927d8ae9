"""Made-up pages of SOL-ExecBench submissions, in the API's full shape."""

import random
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import orjson

from kernelhouse.warehouse.storage.archive import Archive
from kernelhouse.warehouse.storage.home import Home

KERNELS = 235
USERS = 40
PAGE_SIZE = 50


def write(rows: int, home: Home, folder: Path) -> None:
    """Archive `rows` submissions as one fetch, and put the same pages in `folder` for the peers."""
    rng = random.Random(0)
    folder.mkdir()
    with home.writing():
        recorder = Archive(home.archive).record("sol-execbench", "fetch", "benchmark")
        for kernel_id in range(1, KERNELS + 1):
            kernel = definition(kernel_id)
            recorder.add("definition", f"made-up/kernels/{kernel_id}", reply(kernel), str(kernel_id))
            ids = range(kernel_id, rows + 1, KERNELS)
            for offset in range(0, len(ids), PAGE_SIZE):
                submissions = list(made_up_submissions(ids[offset : offset + PAGE_SIZE], kernel, rng))
                page = reply(
                    {"submissions": submissions, "total": len(ids), "offset": offset, "limit": PAGE_SIZE}
                )
                url = f"made-up/submissions?kernel_id={kernel_id}&offset={offset}"
                recorder.add("submissions", url, page, str(kernel_id))
                (folder / f"{kernel_id}-{offset}.json").write_bytes(page)
        recorder.commit()


def reply(data: Any) -> bytes:
    return orjson.dumps({"data": data})


def definition(kernel_id: int) -> dict[str, Any]:
    tensor = {"shape": ["batch_size", "hidden_size"], "dtype": "bfloat16"}
    return {
        "id": kernel_id,
        "name": f"{kernel_id:03d}_made_up_fused_attention_projection",
        "gpu_types": ["B200"],
        "tags": ["attention", "L1"],
        "axes": {"batch_size": {"type": "var"}, "hidden_size": {"type": "const", "value": 64 * kernel_id}},
        "inputs": {"x": tensor, "weight": tensor},
        "outputs": {"y": tensor},
        "baseline_latency_ms": 0.02,
        "workloads": [
            {
                "axes": {"batch_size": 2**n, "hidden_size": 64 * kernel_id},
                "baseline_latency_ms": 0.1,
                "sol_ms": 0.02,
            }
            for n in range(16)
        ],
    }


def made_up_submissions(
    ids: Iterable[int], kernel: dict[str, Any], rng: random.Random, day: datetime | None = None
) -> Iterator[dict[str, Any]]:
    for submission_id in ids:
        user, latency_ms = rng.randrange(USERS), rng.uniform(0.025, 0.4)
        submitted = (day or datetime(2026, 6, 1)) + timedelta(seconds=rng.uniform(0, 86_000 if day else 6e6))
        yield {
            "id": submission_id,
            "type": "kernel",
            "user_id": user,
            "username": f"user-{user}",
            "kernel_id": kernel["id"],
            "kernel_name": kernel["name"],
            "kernel_title": kernel["name"],
            "submission_mode": "release",
            "status": "COMPLETED",
            "is_correct": True,
            "sol_score": round(0.08 / (latency_ms + 0.06), 6),
            "latency_ms": round(latency_ms, 6),
            "fast_1_count": rng.randrange(17),
            "fast_1_total": 16,
            "avg_speedup": round(0.1 / latency_ms, 4),
            "gpu_type": "B200",
            "worker_id": "worker-b200-1",
            "evaluation_stack_version": "v1.1" if rng.random() < 0.7 else "v1.0",
            "is_disqualified": False,
            "submitted_at": submitted.isoformat(timespec="microseconds"),
            "finished_at": (submitted + timedelta(seconds=20)).isoformat(timespec="microseconds"),
        } | dict.fromkeys(("collection_id", "benchmark_results", "disqualification_reason", "error_log"))
