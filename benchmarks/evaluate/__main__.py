"""`evaluate` beside KernelBench's own evaluation, on every tenth kernel of some run folders. It needs a GPU.

    python benchmarks/evaluate --repo ~/KernelBench runs/level1 runs/level2

Each side is timed from its start to its exit, from empty caches. With warm builds, ours runs again, and
upstream is charged only for what followed its builds. Upstream runs the kernels with no sandbox.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kernelhouse.kernels.evaluate import candidates
from kernelhouse.kernels.harness.tables import aligned

COLD_TARGET, WARM_TARGET = 4, 6


def wall_time(log: Path, *arguments: object) -> float:
    start = time.perf_counter()
    with log.open("w") as stream:
        command, cache = (
            [sys.executable, *map(str, arguments)],
            {"XDG_CACHE_HOME": str(log.with_name("caches"))},
        )
        done = subprocess.run(command, stdout=stream, stderr=stream, env=os.environ | cache, cwd=log.parent)
    if done.returncode not in (0, 4):
        sys.exit(log.read_text()[-4000:])
    print(f"{log.stem}: {time.perf_counter() - start:.1f} s", file=sys.stderr, flush=True)
    return time.perf_counter() - start


def their_verdict(record: dict[str, Any]) -> str:
    if not record["compiled"]:
        return "not compiled"
    return (
        "correct" if record["correctness"] else "error" if "runtime_error" in record["metadata"] else "wrong"
    )


def compare(repo: Path, folders: list[Path], left_out: list[str], scratch: Path) -> int:
    runs = scratch / "runs"
    for kernel in candidates.find(folders, None, None, None)[::10]:
        assert kernel.problem
        if "{}/{}".format(*kernel.problem) in left_out:
            continue
        (runs / f"level{kernel.problem[0]}").mkdir(parents=True, exist_ok=True)
        (runs / f"level{kernel.problem[0]}" / Path(kernel.file).name).write_text(kernel.source)
    evaluate = ("-m", "kernelhouse.kernels", "evaluate", runs, "--repo", repo, "--out")
    # So that neither side pays for reading PyTorch from the disk.
    wall_time(scratch / "start.log", "-c", "import torch.utils.cpp_extension, torch; torch.ones(1).cuda()")
    cold_s = wall_time(scratch / "cold.log", *evaluate, scratch / "cold.json")
    warm_s = wall_time(scratch / "warm.log", *evaluate, scratch / "warm.json")
    shutil.rmtree(scratch / "caches")
    their_s = wall_time(
        scratch / "upstream.log", Path(__file__).absolute().with_name("upstream.py"), repo, runs, scratch
    )
    their_warm_s = json.loads((scratch / "seconds.json").read_text())

    cold, warm = (json.loads((scratch / f"{name}.json").read_text()) for name in ("cold", "warm"))
    rows = [["problem", "ours", "upstream", "ms", "again", "upstream ms", ""]]
    for ours, again in zip(cold["results"], warm["results"], strict=True):
        samples = json.loads((scratch / f"{ours['level']}.json").read_text())[str(ours["problem_id"])]
        theirs = next(record for record in samples if record["sample_id"] == ours["sample_id"])
        times = [(ours["time_ns"] or 0) / 1e6, (again["time_ns"] or 0) / 1e6, max(theirs["runtime"], 0)]
        problem, figures = f"{ours['level']}/{ours['problem_id']}", [f"{ms:.4g}" * bool(ms) for ms in times]
        rows.append([problem, ours["verdict"], their_verdict(theirs), *figures, ", ".join(ours["flags"])])
    print(*aligned(rows, "<<<>>><"), sep="\n")
    print(f"\n{len(rows) - 1} kernels on {cold['campaign']['gpu']}, with {os.cpu_count()} cores")
    missed = False
    for name, own, peer, target in (
        ("cold", cold_s, their_s, COLD_TARGET),
        ("warm", warm_s, their_warm_s, WARM_TARGET),
    ):
        print(f"{name}: ours {own:.1f} s, upstream {peer:.1f} s: {peer / own:.1f}× (target {target}×)")
        missed |= peer / own < target
    return int(missed)


def main() -> int:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="KernelBench run folders")
    parser.add_argument("--repo", type=Path, required=True, help="a KernelBench working tree")
    parser.add_argument("--leave-out", action="append", default=[], help="a problem, such as one that hangs")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the logs and result files")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        return compare(
            arguments.repo.absolute(),
            arguments.folders,
            arguments.leave_out,
            (arguments.keep or Path(scratch)).absolute(),
        )


if __name__ == "__main__":
    sys.exit(main())
