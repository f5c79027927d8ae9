"""A rerun as upstream's `baseline_time_torch.json`, which KernelBench's own scripts read."""

import json
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

from ..harness.errors import CampaignError
from ..harness.result_file import replace_file
from ..harness.workload import Document, Record


def as_baseline(document: Document) -> dict[str, dict[str, Any]]:
    """`{level1: {file name: statistics}}`, in milliseconds to three digits. A failed problem is null."""
    levels: dict[str, dict[str, Any]] = {}
    for record in document["results"]:
        statistics = _statistics(record, document["campaign"]) if record["samples_ns"] else None
        levels.setdefault(f"level{record['level']}", {})[record["file_name"]] = statistics
    return levels


def write_baseline(path: Path, document: Document) -> None:
    """Write the baseline, but never over a file that has appeared since the rerun began."""
    if path.exists():
        raise CampaignError(f"the rerun finished, but {path} exists by now, so no baseline was written")
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, (json.dumps(as_baseline(document), indent=4) + "\n").encode())


def _statistics(record: Record, campaign: dict[str, Any]) -> dict[str, Any]:
    ms = [ns / 1e6 for ns in record["samples_ns"]]
    figures = {"mean": fmean(ms), "std": pstdev(ms), "min": min(ms), "max": max(ms)}
    return {name: float(f"{value:.3g}") for name, value in figures.items()} | {
        "num_trials": len(ms),
        "hardware": campaign["gpu"] or campaign["cpu"],
        "device": "cuda:0" if campaign["gpu"] else "cpu",
    }
