"""An agent's loop on the CPU: read the problem, write a kernel, be judged, improve."""

from importlib.util import find_spec

import pytest
from driver import ROOT, wait_for
from made_up import write
from mcp_client import processes_in, serving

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
    assert agent("problem", problem="level1/7")["rows"][0]["code"] == EXAMPLE["reference"]
    assert "no problem 1/8" in agent.error("problem", problem="1/8")
    assert "either a problem" in agent.error("evaluate", source="")
    assert ": reference.py has no Model" in agent.error("evaluate", source="", reference="", device="cpu")
    assert "no argument 'sandbox'" in agent.error("evaluate", source="", problem="1/7", sandbox=False)

    mine = write(tmp_path / "mine.txt", b"private-text")
    reads = f"raise ValueError(open({str(mine)!r}).read())\n{EXAMPLE['sum_first']}"
    reply = agent("evaluate", source=reads, reference=EXAMPLE["reference"], device="cpu")
    assert "PermissionError" in reply["rows"][0]["reason"]
    assert "sandbox" in reply["caveats"][0]
    assert not house.home.archive.exists()

    seen = []

    async def progress(done, total, message):
        seen.append(done)

    options = {"problem": "level1/7", "device": "cpu", "store_as": "agent", "progress": progress}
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
    wait_for(lambda: len(processes_in(tmp_path / "tmp")) >= 4, "its processes to start")
    call.cancel()
    wait_for(
        lambda: len(processes_in(tmp_path / "tmp")) == 1 and not any((tmp_path / "tmp").iterdir()),
        "its processes to end",
    )
    assert agent("problem", problem="1/7")["total"] == 1
