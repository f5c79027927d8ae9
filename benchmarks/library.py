"""What the library timings cost. Run `python -m benchmarks.library CLONE`, with a clone of aiconfigurator.

Both homes start as copies of the one that KERNELHOUSE_HOME names, which must not hold the library.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from kernelhouse.sources.aiconfigurator import layout
from kernelhouse.warehouse.storage.archive import Archive
from kernelhouse.warehouse.storage.home import Home

from .measuring import KERNELHOUSE, measure

CONVERT = """
import sys
from kernelhouse.pipeline.ingest import library
from kernelhouse.warehouse.storage.archive import Archive
from kernelhouse.warehouse.storage.home import Home
with (home := Home()).writing():
    library.update(home, Archive(home.archive).snapshots())
"""
COPY = """
import duckdb, pathlib, sys
connection = duckdb.connect()
for file in list(pathlib.Path(sys.argv[1]).iterdir()):
    connection.execute(f"COPY (FROM '{file}') TO '{file}.copy' (FORMAT parquet)")
"""
QUESTIONS = (
    "layer Llama-3.1-8B --gpu H100 --batch 64 --context 4096",
    "layer DeepSeek-V3 --gpu B200 --batch 64 --tp 8",
    "best gemm --gpu H100 --dtype bf16 --axis m=64 --axis n=6144 --axis k=4096",
)
# The second source needs no network, so that the peer has a refresh too.
REFRESH = ["run", "--only", "aiconfigurator,cg-baseline"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        compare(options.clone.resolve(strict=True), Path(temporary), options.rounds)


def compare(clone: Path, folder: Path, rounds: int) -> None:
    ours, peer = (
        {
            "KERNELHOUSE_HOME": str(shutil.copytree(Home().root, folder / name, symlinks=True)),
            "KERNELHOUSE_AICONFIGURATOR_REPO": repository,
        }
        for name, repository in (("with", str(clone)), ("without", ""))
    )
    home = Home(ours["KERNELHOUSE_HOME"])
    for settings in (ours, peer):
        measure([KERNELHOUSE, *REFRESH], settings)

    (published := folder / "published").mkdir()
    [snapshot] = [s for s in Archive(home.archive).snapshots() if s.source == "aiconfigurator"]
    for number, entry in enumerate(snapshot.entries):
        if layout.path_of(entry).endswith(layout.TABLE):
            (published / f"{number}.parquet").write_bytes(snapshot.read(entry))
    upstream = disk_bytes(published)
    copied = measure([sys.executable, "-c", COPY, published], {})
    home.library.rename(folder / "converted")
    converted = measure([sys.executable, "-c", CONVERT], ours)
    report(f"Converting, in {converted.megabytes:.0f} MB", [converted.cpu_seconds], [copied.cpu_seconds], 2)
    shutil.rmtree(home.library)
    (folder / "converted").rename(home.library)

    def in_turns(*commands: tuple[list[object], dict[str, str]]) -> list[float]:
        return [measure([KERNELHOUSE, *words], settings).cpu_seconds for words, settings in commands]

    asked = [(["best", "gemm"], peer), *((question.split(), ours) for question in QUESTIONS)]
    base, *times = zip(*(in_turns(*asked) for _ in range(3 * rounds)), strict=True)
    for question, seconds in zip(QUESTIONS, times, strict=True):
        report(question, seconds, base, 1.5)

    imports = []
    for number in range(rounds):
        (file := folder / f"timings-{number}.csv").write_text(f"name,time_us\nkernel,{number + 1}\n")
        imports.append(in_turns((["import", file], ours), (["import", file], peer)))
    report("A small import", *zip(*imports, strict=True), 1.2)
    refreshes = [in_turns((REFRESH, ours), (REFRESH, peer)) for _ in range(rounds)]
    report("A refresh that finds nothing new", *zip(*refreshes, strict=True), 1.2)

    added = disk_bytes(home.root) - disk_bytes(Path(peer["KERNELHOUSE_HOME"]))
    print(f"Disk: {added / 1e6:.0f} MB, {added / upstream:.2f} times upstream's (aim: 3)")


def report(what: str, ours: list[float], peers: list[float], aim: float) -> None:
    seconds, ratio = median(ours), median(ours) / median(peers)
    print(f"{what}: {seconds:.2f} CPU-seconds, {ratio:.2f} times its peer (aim: {aim})", flush=True)


def disk_bytes(folder: Path) -> int:
    """A file with several names counts once."""
    return sum({(stat := path.lstat()).st_ino: stat.st_blocks * 512 for path in folder.rglob("*")}.values())


if __name__ == "__main__":
    main()
