"""Loading and query speed beside the peers, on the same pages and in interleaved rounds."""

import argparse
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from kernelhouse.warehouse.storage.home import Home

from .. import sol_pages
from ..measuring import KERNELHOUSE, Measured, measure

PEERS = Path(__file__).with_name("peers.py")
BARE_COUNT = """import sys, duckdb
print(duckdb.connect(sys.argv[1], read_only=True).execute("SELECT count(*) FROM runs").fetchall())"""
QUERIES = {
    "sql": ["sql", "SELECT source, count(*) FROM runs GROUP BY ALL"],
    "leaderboard": ["leaderboard", "L1/004"],
    "show": ["show", "submission/4"],
    "compare": ["compare", "submission/4", "submission/4"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--large", type=int, default=1_000_000, help="rows of the scaling run; 0 skips it")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    # Installed packages come compiled, and an editable one must be allowed to catch up.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        small, large = Home(folder / "small"), Home(folder / "large")
        sol_pages.write(options.rows, small, folder / "pages")
        if options.large:
            sol_pages.write(options.large, large, folder / "large-pages")
        first = _rebuild(small, options.rows)
        print(f"With the Parquet snapshot and the report: {first.seconds:.1f} s, {first.megabytes:.0f} MB")
        if options.large:
            _rebuild(large, options.large)
        loads: dict[str, list[Measured]] = defaultdict(list)
        for _ in range(options.rounds):
            for peer in ("dlt", "read_json"):
                (out := folder / "out").mkdir()
                command = [sys.executable, PEERS, peer, folder / "pages", out]
                quiet = {
                    "RUNTIME__DLTHUB_TELEMETRY": "false",
                    "RUNTIME__LOG_LEVEL": "ERROR",
                    "DLT_DATA_DIR": str(out),
                }
                loads[peer].append(_expecting(f"{options.rows}\n", measure(command, quiet)))
                shutil.rmtree(out)
            loads["rebuild"].append(_rebuild(small, options.rows))
            if options.large:
                loads[f"rebuild, {options.large:,} rows"].append(_rebuild(large, options.large))
        _print(f"Loading {options.rows:,} rows", loads, "rebuild")

        queries: dict[str, list[Measured]] = defaultdict(list)
        for _ in range(5 * options.rounds):
            queries["bare count"].append(measure([sys.executable, "-c", BARE_COUNT, small.database], {}))
            for name, arguments in QUERIES.items():
                queries[name].append(
                    measure([KERNELHOUSE, *arguments], {"KERNELHOUSE_HOME": str(small.root)})
                )
        _print(f"Querying {options.rows:,} runs", queries, "bare count")


def _rebuild(home: Home, rows: int) -> Measured:
    return _expecting(
        f" {rows:,} runs", measure([KERNELHOUSE, "rebuild"], {"KERNELHOUSE_HOME": str(home.root)})
    )


def _expecting(text: str, measured: Measured) -> Measured:
    if text not in measured.output:
        raise SystemExit(f"Expected {text!r}, but the process printed {measured.output!r}")
    return measured


def _print(title: str, results: dict[str, list[Measured]], base: str) -> None:
    seconds = {name: median(m.seconds for m in rounds) for name, rounds in results.items()}
    print(f"\n| {title} | Median | Range | Over {base} | CPU | Peak memory |\n|---|--:|--:|--:|--:|--:|")
    for name, rounds in results.items():
        spread = f"{min(m.seconds for m in rounds):.2f}–{max(m.seconds for m in rounds):.2f} s"
        memory = f"{max(m.megabytes for m in rounds):.0f} MB"
        cpu, ratio = median(m.cpu_seconds for m in rounds), seconds[name] / seconds[base]
        print(f"| {name} | {seconds[name]:.2f} s | {spread} | {ratio:.2f} | {cpu:.2f} s | {memory} |")


main()
