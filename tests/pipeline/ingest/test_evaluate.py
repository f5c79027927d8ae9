"""`evaluate` from the candidates' files to the warehouse, on the CPU."""

from importlib.util import find_spec

import pytest
from dagster_runs import Dagster
from driver import ROOT

from kernelhouse.kernels.evaluate.timing import BUDGET_S
from kernelhouse.pipeline import api

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="needs the extra [torch]")]
EXAMPLE = ROOT / "docs" / "examples" / "evaluate"
OPTIONS = {"reference": str(EXAMPLE / "reference.py"), "device": "cpu"}


def test_the_command_python_and_dagster_each_publish_their_verdicts(house, tmp_path, monkeypatch):
    monkeypatch.setitem(BUDGET_S, "cpu", 0)  # the fewest calls
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    right, wrong = str(EXAMPLE / "sum_first.py"), str(EXAMPLE / "wrong_axis.py")
    flags = [word for name, value in OPTIONS.items() for word in (f"--{name}", value)]

    rows = house("evaluate", right, wrong, *flags, "--format", "json", status=4).json
    assert house.rows("SELECT file, verdict, reason, speedup, flags FROM evaluations ORDER BY file") == [
        (row["file"], row["verdict"], row["reason"], row["speedup"], row["flags"]) for row in rows
    ]
    assert "b.sum(dim=0)" in house("show", "wrong_axis.py").out

    house.with_report_scripts()
    outcome = api.evaluate(EXAMPLE / "sum_first.py", name="python", home=house.home.root, **OPTIONS)
    assert (outcome.exit_status, outcome.failures, outcome.rows[0]["verdict"]) == (0, [], "correct")

    run = Dagster(house)("evaluate", time_evaluate=OPTIONS | {"paths": [wrong], "name": "dagster"})
    assert (run.failed_steps, run.count("staged/evaluate_local")) == ([], 4)

    scores = house("score", "--format", "json").json
    assert {row["name"]: row["pass_at_1"] for row in scores} == {"evaluate": 0.5, "python": 1, "dagster": 0}
    assert house.one("SELECT (SELECT count(*) FROM rejects) + (SELECT count(*) FROM notices)") == 0
