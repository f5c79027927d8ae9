"""Two homes with the same runs: one that was refreshed daily, and one that got them in one fetch."""

import json
import random
import sys
from collections.abc import Iterable
from pathlib import Path
from unittest import mock

from kernelhouse.pipeline.ingest import fetch, imports
from kernelhouse.sources.base.source import ImportOptions
from kernelhouse.sources.registry import load_settings
from kernelhouse.warehouse.model.snapshots import ArchivedFile
from kernelhouse.warehouse.storage import durable
from kernelhouse.warehouse.storage.archive import Archive
from kernelhouse.warehouse.storage.home import Home

from .site import File, Site

IMPORTS_A_YEAR = 100


def make(site: Site, days: int, daily: Home, peer: Home, folder: Path) -> None:
    """Archive and stage each day as a refresh does. Publishing keeps no history, so it is left to the end."""
    imports: list[Path] = []
    parts: dict[int, list[ArchivedFile]] = {}
    with mock.patch.object(durable, "_sync"), daily.writing(), peer.writing():
        for day in range(1, days + 1):
            changed = site.next_day()
            recorder = Archive(daily.archive).record("sol-execbench", "fetch", f"day {day}")
            recorder.add(*site.listing())
            for number in site.kernels:
                if number in changed or number not in parts:
                    start = len(recorder.entries)
                    for file in site.kernel(number):
                        recorder.add(*file, part=str(number))
                    parts[number] = recorder.entries[start:]
                else:
                    recorder.entries += parts[number]
            recorder.commit()
            _archive(daily, "kernelindex", f"day {day}", [(file, "") for file in site.index()])
            if day * IMPORTS_A_YEAR // 365 > len(imports):
                imports.append(evaluation(folder / f"model-{len(imports)}", problems=100))
                _import(daily, imports[-1:])
            fetch.staging(daily).stage(Archive(daily.archive).snapshots())
            print(f"\rDay {day} of {days}", end="", file=sys.stderr)
        print(file=sys.stderr)
        _archive_whole_site(site, peer, imports)


def make_at_once(site: Site, days: int, home: Home, folder: Path) -> None:
    """Only the peer of `make`, which takes seconds."""
    for _ in range(days):
        site.next_day()
    imports = [evaluation(folder / f"model-{n}", problems=100) for n in range(days * IMPORTS_A_YEAR // 365)]
    with mock.patch.object(durable, "_sync"), home.writing():
        _archive_whole_site(site, home, imports)


def evaluation(folder: Path, problems: int) -> Path:
    rng, gpu = random.Random(folder.name), {"hardware": "NVIDIA H100 80GB HBM3"}
    records = {
        problem: [
            {"compiled": True, "correctness": True, "metadata": gpu, "runtime": round(rng.uniform(1, 9), 2)}
        ]
        for problem in range(1, problems + 1)
    }
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / "eval_results.json").write_text(json.dumps(records))
    return path


def _archive_whole_site(site: Site, home: Home, imports: list[Path]) -> None:
    everything = ((file, str(number)) for number in site.kernels for file in site.kernel(number, window=None))
    _archive(home, "sol-execbench", "at once", everything)
    _archive(home, "kernelindex", "at once", [(file, "") for file in site.index()])
    _import(home, imports)


def _archive(home: Home, source: str, refresh_id: str, files: Iterable[tuple[File, str]]) -> None:
    recorder = Archive(home.archive).record(source, "fetch", refresh_id)
    for file, part in files:
        recorder.add(*file, part=part)
    recorder.commit()


def _import(home: Home, paths: list[Path]) -> None:
    imports.import_paths(home, paths, ImportOptions(level=1), load_settings(), paths[0].parent.name)
