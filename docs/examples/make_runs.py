"""Write made-up KernelBench runs of three models on three levels: `python make_runs.py FOLDER`."""

import json
import random
import sys
from pathlib import Path
from typing import Any

GPU = "NVIDIA L4"
LEVELS = {1: 100, 2: 100, 3: 50}
MODELS = {"small": (0.35, 0.6), "medium": (0.55, 0.8), "large": (0.75, 1.1)}
"""Each model's chance of a correct kernel on level 1, and its usual speed-up."""


def timing(ms: float) -> dict[str, Any]:
    return {"mean": float(f"{ms:.3g}"), "std": float(f"{ms / 100:.3g}"), "num_trials": 100, "hardware": GPU}


def record(ms: float | None, compiled: bool) -> dict[str, Any]:
    return {
        "sample_id": 0,
        "compiled": compiled,
        "correctness": ms is not None,
        "metadata": {"hardware": GPU},
        "runtime": timing(ms)["mean"] if ms else -1.0,
        "runtime_stats": timing(ms) if ms else {},
    }


def write_runs(folder: Path) -> None:
    draw = random.Random(1)
    eager = {level: [draw.uniform(1, 50) for _ in range(size)] for level, size in LEVELS.items()}
    baseline = {
        f"level{level}": {f"{n}_Example.py": timing(ms) for n, ms in enumerate(times, 1)}
        for level, times in eager.items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "baseline_time_torch.json").write_text(json.dumps(baseline))
    for model, (chance, speedup) in MODELS.items():
        for level, times in eager.items():
            results = {}
            for n, ms in enumerate(times, 1):
                correct = draw.random() < chance * 0.85 ** (level - 1)
                runtime = ms / speedup / draw.lognormvariate(0, 0.65) if correct else None
                results[n] = [record(runtime, compiled=correct or draw.random() < 0.6)]
            run = folder / f"{model}_level{level}"
            run.mkdir(exist_ok=True)
            (run / "eval_results.json").write_text(json.dumps(results))
            (run / "generation_config.yaml").write_text(f"level: {level}\nmodel_name: {model}\n")


if __name__ == "__main__":
    write_runs(Path(sys.argv[1]))
