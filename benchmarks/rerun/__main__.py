"""`rerun kernelbench` beside upstream's own timing function, on every tenth problem. It needs a GPU.

    python benchmarks/rerun --repo ~/KernelBench

Each side is a fresh process, timed from its start to its exit. Both execute the repository's code.
"""

import json
import subprocess
import sys
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from kernelhouse.kernels.harness.checkout import Checkout
from kernelhouse.kernels.harness.tables import aligned
from kernelhouse.kernels.kernelbench.problems import FOLDER, find

TARGET = 10


def wall_time(*arguments: object) -> float:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start


def main() -> int:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("--repo", type=Path, required=True, help="a KernelBench working tree")
    repo = parser.parse_args().repo.absolute()
    problems = find(Checkout(repo, str(repo), None, None), (), ())[::10]
    files = [repo / FOLDER / f"level{p.level}" / p.file_name for p in problems]
    chosen = ",".join(f"{p.level}/{p.number}" for p in problems)
    rerun = ("-m", "kernelhouse.kernels", "rerun", "kernelbench", "--repo", repo, "--problem", chosen)
    with TemporaryDirectory() as scratch:
        audited, ours, theirs = (Path(scratch, name) for name in ("audited", "ours", "theirs"))
        # The first run also reads PyTorch's libraries from the disk, which neither side then pays for.
        audited_s = wall_time(*rerun, "--out", audited)
        ours_s = wall_time(*rerun, "--no-audit", "--out", ours)
        theirs_s = wall_time(Path(__file__).with_name("upstream.py"), repo, theirs, *files)
        document, their_ms = json.loads(ours.read_text()), json.loads(theirs.read_text())

    rows = [["problem", "ours ms", "upstream ms", "ratio", ""]]
    for problem, record in zip(problems, document["results"], strict=True):
        ms, peer = fmean(record["samples_ns"]) / 1e6, their_ms.get(problem.file_name)
        figures = [f"{peer:.3g}", f"{ms / peer:.3f}"] if peer else ["failed", ""]
        rows.append(
            [problem.title[:40], f"{ms:.3g}", *figures, "waits on the host" * record["waits_on_host"]]
        )
    print(*aligned(rows, "<>>><"), sep="\n")
    print(f"\n{len(problems)} problems, eager fp32, on {document['campaign']['gpu']}")
    print(f"upstream               {theirs_s:6.1f} s")
    print(f"rerun --no-audit       {ours_s:6.1f} s  {theirs_s / ours_s:.1f}× (target {TARGET}×)")
    print(f"rerun, with the audit  {audited_s:6.1f} s  {theirs_s / audited_s:.1f}×")
    return int(theirs_s / ours_s < TARGET)


if __name__ == "__main__":
    sys.exit(main())
