"""The commands under `ulimit -v 6000000`, which clusters set."""

import resource
import subprocess
import sys

import made_up
import pytest
from made_up import write


def limit():
    resource.setrlimit(resource.RLIMIT_AS, (6_000_000 * 1024,) * 2)


@pytest.mark.slow
def test_a_first_import_writes_the_whole_report_and_a_picture_can_be_drawn(house, tmp_path):
    write(tmp_path / "run" / "eval_results.json", made_up.evaluation(1.0, 4.0))
    write(tmp_path / "run" / "baseline_time_torch.json", made_up.baseline(2.0, 2.0))
    house.process("import", tmp_path / "run", "--level", 1, preexec_fn=limit)
    assert "window.vegaEmbed=" in house.home.report.read_text()
    house.process("score", "--plot", tmp_path / "fast_p.png", preexec_fn=limit)
    assert (tmp_path / "fast_p.png").read_bytes().startswith(b"\x89PNG")


def test_the_limit_and_not_the_cores_sets_the_number_of_threads():
    script = """
import os
os.sched_getaffinity = lambda _: range(128)
from kernelhouse.warehouse.storage.database import connect
found = connect().execute("SELECT current_setting('threads'), current_setting('async_threads')").fetchone()
print(*found, os.environ["POLARS_MAX_THREADS"])"""
    said = subprocess.check_output([sys.executable, "-c", script], preexec_fn=limit, text=True)
    assert said.split() == ["4", "4", "4"]
