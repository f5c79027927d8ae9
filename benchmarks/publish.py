"""The CPU time of importing three rows, in this checkout and in a git revision, in turns."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from kernelhouse.warehouse.storage.home import Home

from .measuring import Measured, measure
from .year import homes
from .year.site import Site

ROOT = Path(__file__).parent.parent
KERNELHOUSE = [sys.executable, "-P", "-c", "from kernelhouse.pipeline.start import main; main()"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homes", nargs="*", type=Path, help="homes to copy; they are not changed")
    parser.add_argument("--against", default="f764cb1", help="the revision")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-year", action="store_true", help="leave out the home with a year's runs")
    options = parser.parse_args()
    # Installed packages come compiled, so both checkouts must be allowed to compile.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (theirs := folder / "revision").mkdir()
        files = subprocess.check_output(["git", "-C", ROOT, "archive", options.against])
        subprocess.run(["tar", "-x", "-C", theirs], input=files, check=True)
        chosen = [Home(path) for path in options.homes]
        if not options.no_year:
            chosen.append(Home(folder / "year"))
            homes.make_at_once(Site(port=0), 365, chosen[-1], folder / "imports")
        print(f"| Home | {options.against} | This checkout | Ratio | Range of ratios | Peak memory |")
        print("|---|--:|--:|--:|--:|--:|")
        for home in chosen:
            old, new = _compare(home, [theirs, ROOT], options.rounds)
            ratios = [b.cpu_seconds / a.cpu_seconds for a, b in zip(old, new, strict=True)]
            times = " | ".join(f"{median(m.cpu_seconds for m in side):.1f} s" for side in (old, new))
            memory = " → ".join(f"{max(m.megabytes for m in side):.0f}" for side in (old, new))
            spread = f"{min(ratios):.2f}–{max(ratios):.2f}"
            print(
                f"| {home.root.name} | {times} | {median(ratios):.2f} | {spread} | {memory} MB |", flush=True
            )


def _compare(home: Home, checkouts: list[Path], rounds: int) -> list[list[Measured]]:
    """Each checkout builds its own home from a copy of the archive, in a first import that does not count."""
    measured: list[list[Measured]] = [[] for _ in checkouts]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for side in range(len(checkouts)):
            shutil.copytree(home.archive, Home(folder / str(side)).archive)
        for number in range(rounds + 1):
            (file := folder / f"timings-{number}.csv").write_text(f"name,time_us\na,1.{number}\nb,2\nc,3\n")
            for side, checkout in enumerate(checkouts):
                settings = {"KERNELHOUSE_HOME": str(folder / str(side)), "PYTHONPATH": str(checkout / "src")}
                command = [*KERNELHOUSE, "import", file, "--name", file.stem, "--host", "bench"]
                measured[side].append(measure(command, settings))
    return [side[1:] for side in measured]


main()
