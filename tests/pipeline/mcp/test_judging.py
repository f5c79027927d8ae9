"""An agent's loop on the CPU: read the problem, write a kernel, be judged, improve."""

import os
import time
from importlib.util import find_spec
from pathlib import Path

import pytest
from driver import PATIENCE_S, ROOT
from made_up import write
from mcp_client import serving

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="needs the extra [torch]")]
EXAMPLE = {file.stem: file.read_text() for file in (ROOT / "docs/examples/evaluate").glob("*.py")}


@pytest.fixture
def agent(house, tmp_path):
    write(tmp_path / "clone/KernelBench/level1/7_Row_sums.py", EXAMPLE["reference"].encode())
    house.set(kernelbench_repo=tmp_path / "clone").with_report_scripts()
    (tmp_path / "tmp").mkdir()
    places = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "TMPDIR": str(tmp_path / "tmp")}
    with serving(house.environment | places, "--allow-evaluate") as agent:
        yield agent


def test_a_kernel_is_judged_in_the_sandbox_and_stored_only_if_asked(agent, house, tmp_path):
    assert agent("problem", problem="1/7")["rows"][0]["code"] == EXAMPLE["reference"]
    assert "no problem 1/8" in agent.error("problem", problem="1/8")
    assert "either a problem" in agent.error("evaluate", source="")
    assert "no argument 'sandbox'" in agent.error("evaluate", source="", problem="1/7", sandbox=False)

    mine = write(tmp_path / "mine.txt", b"private-text")
    reads = f"raise ValueError(open({str(mine)!r}).read())\n{EXAMPLE['sum_first']}"
    [row] = agent("evaluate", source=reads, reference=EXAMPLE["reference"], device="cpu")["rows"]
    assert "PermissionError" in row["reason"]
    assert not house.home.archive.exists()

    seen = []

    async def progress(done, total, message):
        seen.append(done)

    options = {"problem": "1/7", "device": "cpu", "store_as": "agent", "progress": progress}
    [row] = agent("evaluate", source=EXAMPLE["sum_first"], **options)["rows"]
    assert (row["verdict"], row["speedup"] > 0) == ("correct", True)
    assert seen and seen == sorted(set(seen))
    assert (
        agent("show", run=row["run_digest"])["rows"][0]["evaluation"]["source_code"] == EXAMPLE["sum_first"]
    )
    assert agent("score", names=["agent"], evaluated_only=True)["rows"][0]["pass_at_1"] == 1


def test_a_cancelled_call_leaves_no_process_and_no_file(agent, tmp_path):
    endless = {"source": "class ModelNew: pass\nwhile True: pass", "problem": "1/7", "device": "cpu"}
    call = agent.portal.start_task_soon(agent.client.call_tool, "evaluate", endless)
    _until(lambda: len(_processes_in(tmp_path / "tmp")) >= 2)
    call.cancel()
    _until(lambda: not _processes_in(tmp_path / "tmp") and not any((tmp_path / "tmp").iterdir()))
    assert agent("problem", problem="1/7")["total"] == 1


def _processes_in(folder):
    """Those whose temporary folder is below this one, as the harness's children's is."""
    found = []
    for process in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        try:
            found += [process] * (
                f"TMPDIR={folder}/".encode() in Path(f"/proc/{process}/environ").read_bytes()
            )
        except OSError:
            continue
    return found


def _until(holds):
    deadline = time.monotonic() + PATIENCE_S
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)
