"""KernelBench's own evaluation, with its parallel build cache on: `upstream.py REPO RUNS OUT`.

It calls the two functions of `scripts/eval_from_generations.py`'s main, with that script's defaults. The
script takes one level at a time; here all levels compile at once, which is quicker.
"""

import json
import multiprocessing
import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import MagicMock

REPO, RUNS, OUT = map(Path, sys.argv[1:4])
sys.path[:0] = [str(REPO / "src"), str(REPO / "scripts")]
# It imports these to call language models and a cloud. Leaving them out saves it seconds for each kernel.
for unused in ("dotenv", "openai", "litellm", "modal"):
    sys.modules[unused] = MagicMock()
if missing := [name for name in ("pydantic", "pydra", "tqdm", "requests") if not find_spec(name)]:
    sys.exit(f"KernelBench needs {', '.join(missing)}; pydra is installed as pydra-config")


def main() -> None:
    import eval_from_generations as script
    import torch

    multiprocessing.set_start_method("spawn")
    levels = []
    for folder in sorted(RUNS.iterdir()):
        ids = [tuple(map(int, re.findall(r"\d+", file.name))) for file in sorted(folder.glob("*_kernel.py"))]
        config = script.EvalConfig()
        config.run_name, config.runs_dir, config.level = folder.name, str(RUNS), ids[0][0]
        config.dataset_src, config.kernel_eval_build_dir = "local", str(OUT / "cache")
        config.gpu_arch = [{7: "Turing", 8: "Ampere", 9: "Hopper"}[torch.cuda.get_device_capability()[0]]]
        config.num_cpu_workers = min(len(ids), os.cpu_count() or 1)
        levels.append((config, [(problem, sample) for _, problem, sample in ids]))
    script.set_gpu_arch(config.gpu_arch)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda level: script.compile.batch_compile(level[1], level[0].to_dict()), levels))
    built = time.perf_counter()
    for config, work in levels:
        dataset = script.construct_kernelbench_dataset(level=config.level, source="local")
        script.batch_eval(
            work, config, dataset, str(RUNS / config.run_name), str(OUT / f"{config.level}.json")
        )
    (OUT / "seconds.json").write_text(json.dumps(time.perf_counter() - built))


if __name__ == "__main__":
    main()
