"""The harness with a workload that is defined here, which shows that it needs no other."""

import os
import subprocess
import sys
import time
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import pytest

from kernelhouse.kernels.harness.campaign import start
from kernelhouse.kernels.harness.errors import OptionError, WorkerError
from kernelhouse.kernels.harness.fingerprint import code_fingerprint
from kernelhouse.kernels.harness.options import WorkloadOptions, option
from kernelhouse.kernels.harness.timers import StoppingRule
from kernelhouse.kernels.harness.workload import Fact, FileFormat, Plan, Step


@dataclass(frozen=True, kw_only=True)
class Squares(WorkloadOptions):
    workload = "squares"

    numbers: tuple[int, ...] = (1, 2)
    failing: int | None = option(None, "The step that dies.", least=1)
    files: tuple[Path, ...] = ()

    def plan(self, scratch):
        def run(step, progress):
            if step.task == self.failing:
                raise WorkerError("it died")
            return {"square": step.task**2}

        return Plan(
            format=FileFormat("squares", 1),
            fingerprint="f",
            steps=[Step(str(n), {"n": n}, n) for n in self.numbers],
            runner=lambda _: nullcontext(run),
            failures=lambda document: [f["reason"] for f in document["campaign"]["failures"]],
            summary=lambda document: " ".join(str(r["square"]) for r in document["results"]),
            identity={"numbers": Fact(list(self.numbers), "other numbers")},
        )


def test_in_a_folder_a_campaign_resumes_and_once_finished_is_not_run_again(tmp_path):
    heard = []
    first = start(Squares(failing=1), folder=tmp_path, notify=heard.append)
    assert (first.complete, first.failures, heard) == (False, ["it died"], ["[1/2] 1", "[2/2] 2"])
    with pytest.raises(OptionError, match="unfinished campaign with other numbers"):
        start(Squares(numbers=(3,)), out=first.path)

    second = start(Squares(), folder=tmp_path, notify=heard.append)
    assert (second.path, second.complete, second.failures, second.summary) == (first.path, True, [], "1 4")
    assert heard[2:] == [f"Resuming {first.path} after 1 finished steps", "[2/2] 1"]
    assert start(Squares(), folder=tmp_path, notify=pytest.fail) == second
    assert start(Squares(numbers=(3,)), folder=tmp_path).path != first.path


def test_typed_text_becomes_options():
    parsed = Squares.parse({"numbers": ["3, 4", 3], "failing": "", "files": "~/a,b", "host": None})
    assert parsed == Squares(numbers=(3, 4), files=(Path.home() / "a,b",))
    for values, message in (
        ({"numbers": "1,two"}, "numbers: expected a whole number, not 'two'"),
        ({"failing": 0}, "failing: expected a whole number of at least 1, not 0"),
        ({"number": 1}, "number: there is no such option"),
    ):
        with pytest.raises(OptionError, match=f"^{message}"):
            Squares.parse(values)


@pytest.mark.parametrize(
    ("samples_ms", "reason"),
    [
        ([100] * 4, None),
        ([100] * 5, "steady"),
        ([1] * 29, None),
        ([1] * 30, "steady"),
        ([10, 20] * 10, None),
        ([10, 20] * 17, "time"),
        ([0.01] * 100, "count"),
    ],
)
def test_sampling_stops_when_the_mean_is_steady_or_at_a_limit(samples_ms, reason):
    assert StoppingRule().reason_to_stop([round(ms * 1e6) for ms in samples_ms]) == reason


def test_a_workloads_fingerprint_ignores_the_others(tmp_path):
    for name in ("ours", "theirs"):
        (tmp_path / name).mkdir()
    before = code_fingerprint(tmp_path / "ours")
    (tmp_path / "theirs/code.py").write_text("a")
    assert code_fingerprint(tmp_path / "ours") == before
    (tmp_path / "ours/code.py").write_text("a")
    assert code_fingerprint(tmp_path / "ours") != before


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_what_a_worker_started_ends_when_its_parent_is_killed(tmp_path):
    script = (
        "import os\n"
        "from kernelhouse.kernels.harness.worker import Worker\n"
        "from kernelhouse.kernels.pyc.worker import Program, run_program\n"
        "Worker(os.environ).call(run_program, Program(['sh', '-c', 'echo $$ > pid; exec sleep 600']))"
    )
    os.mkfifo(tmp_path / "pid")
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as parent:
        command = Path("/proc", (tmp_path / "pid").read_text().strip(), "cmdline")
        parent.kill()

    def is_running():
        try:
            return bool(command.read_bytes())  # a zombie's is empty
        except OSError:
            return False

    deadline = time.monotonic() + 300
    while is_running() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not is_running()


def test_the_reruns_need_only_the_standard_library_to_start():
    script = (
        "import sys; before = set(sys.modules)\n"
        "import kernelhouse.kernels.kernelbench.options, kernelhouse.kernels.pyc.options\n"
        "import kernelhouse.kernels.__main__\n"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    ours = {name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names}
    assert {name for name in ours if not name.startswith("kernelhouse.kernels")} == {"kernelhouse"}
