"""What a year of daily use costs, over a home that got the same runs in one fetch."""

import argparse
import os
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from kernelhouse.warehouse.storage.home import Home

from ..measuring import KERNELHOUSE, Measured, measure
from . import homes
from .site import Site

REFRESH = ["run", "--only", "sol-execbench,kernelindex"]
READS = {
    "sql": ["sql", "SELECT source, count(*) FROM runs GROUP BY ALL"],
    "find": ["find", "rmsnorm"],
    "leaderboard": ["leaderboard", "L1/004"],
    "records": ["records", "L1/004"],
    "show": ["show", "submission/200"],
    "compare": ["compare", "submission/200", "submission/200"],
    "standings": ["standings"],
    "changes": ["changes"],
}
Results = dict[str, tuple[list[Measured], list[Measured]]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--rounds", type=int, default=3, help="the last days, which are measured")
    parser.add_argument("--keep", type=Path, help="make the homes in this new folder, and leave them there")
    parser.add_argument("--no-rebuild", action="store_true", help="leave out the slowest command")
    options = parser.parse_args()
    # Installed packages come compiled, and an editable one must be allowed to catch up.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        pair, site = (Home(folder / "daily"), Home(folder / "peer")), Site(port=0)
        homes.make(site, options.days - options.rounds - 1, *pair, folder / "imports")
        results: Results = defaultdict(lambda: ([], []))

        def both(name: str, words: Sequence[object], settings: dict[str, str] | None = None) -> None:
            for home, measured in zip(pair, results[name], strict=True):
                measured.append(_run(home, words, settings or {}))

        # The first day is not measured: both homes publish, and the peer meets the site's window.
        for name in ("warm-up", *["daily refresh"] * options.rounds):
            history_before = _bytes(pair[0].dagster)
            small = homes.evaluation(folder / "imports" / f"small-{site.day}", problems=4)
            both("small import" if results else "warm-up", ["import", small, "--level", 1])
            site.next_day()
            both(name, REFRESH, site.serve_today())
        counts = {_run(home, ["sql", "SELECT count(*) FROM runs"], {}).output.split()[-1] for home in pair}
        if len(counts) != 1:
            raise SystemExit(f"The homes should hold the same runs, but hold {counts}.")
        for _ in range(2 * options.rounds + 1):
            for name, words in READS.items():
                both(name, words)
            for home, measured in zip(pair, results["leaderboard --as-of"], strict=True):
                # Two days back, which both homes have.
                number = len(list(home.archive.glob("snapshots/*"))) - 6
                measured.append(_run(home, [*READS["leaderboard"], "--as-of", number], {}))
        print(f"\nDay {site.day}: {int(counts.pop()):,} runs.")
        _print_sizes(pair, _bytes(pair[0].dagster) - history_before)
        both("export", ["export", folder / "export"])
        both("verify", ["verify"])
        if not options.no_rebuild:
            both("rebuild", ["rebuild"])
        del results["warm-up"]
        _print_times(results)


def _run(home: Home, words: Sequence[object], settings: dict[str, str]) -> Measured:
    return measure([KERNELHOUSE, *words], settings | {"KERNELHOUSE_HOME": str(home.root)})


def _bytes(*paths: Path) -> int:
    """The disk that these files and folders take, in whole blocks."""
    files = (file for path in paths if path.exists() for file in (path, *path.rglob("*")))
    return sum(file.lstat().st_blocks * 512 for file in files)


def _print_sizes(pair: tuple[Home, Home], dagster_history: int) -> None:
    print("\n| On disk | Daily | Peer | Ratio |\n|---|--:|--:|--:|")
    for names in (["staging"], ["database"], ["staging", "database"], ["archive"], ["exports"], ["root"]):
        daily, peer = (_bytes(*(getattr(home, name) for name in names)) for home in pair)
        print(f"| {' and '.join(names)} | {daily / 1e6:.0f} MB | {peer / 1e6:.0f} MB | {daily / peer:.2f} |")
    print(f"Each refresh adds {dagster_history / 1e6:.1f} MB of Dagster's history to that folder.")


def _print_times(results: Results) -> None:
    print("\n| Command | CPU, daily | CPU, peer | Ratio | Wall, daily | Wall ratio | Peak memory, daily |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, both in results.items():
        cpu, peer_cpu = (median(m.cpu_seconds for m in rounds) for rounds in both)
        wall, peer_wall = (median(m.seconds for m in rounds) for rounds in both)
        times = (
            f"{cpu:.2f} s | {peer_cpu:.2f} s | {cpu / peer_cpu:.2f} | {wall:.2f} s | {wall / peer_wall:.2f}"
        )
        print(f"| {name} | {times} | {max(m.megabytes for m in both[0]):.0f} MB |")


main()
