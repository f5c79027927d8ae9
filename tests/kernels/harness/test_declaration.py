"""One options class gives a workload its flags, its JSON, its exit status and its Dagster configuration."""

import json
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import pytest

from kernelhouse.kernels.harness import cli
from kernelhouse.kernels.harness.options import WorkloadOptions, option
from kernelhouse.kernels.harness.workload import FileFormat, Plan, Step


@dataclass(frozen=True, kw_only=True)
class Judge(WorkloadOptions):
    """Judge some files."""

    workload = "judge"

    paths: tuple[Path, ...] = option((), "What to judge.", positional=True)
    atol: float | None = option(None, "Within 5% or so.")
    tries: int = option(3, "How often.", least=1)
    strict: bool = option(True, "Be strict.")

    def plan(self, scratch):
        return Plan(
            format=FileFormat("judge", 1),
            fingerprint="1",
            steps=[Step(path.name, {"file": path.name}, None) for path in self.paths],
            runner=lambda _: nullcontext(lambda *_: {"atol": self.atol, "strict": self.strict}),
            failures=lambda _: [],
            summary=lambda _: "judged",
            identity={},
            rows=lambda document: document["results"],
            exit_status=lambda _: 4,
        )


def main(*words):
    return cli.main(cli.Parser("judge", Judge), list(words))


def test_paths_floats_and_switches_give_rows_and_an_exit_status(tmp_path, capsys):
    assert main("a,b.py", "--atol=1e-3", "c.py", "--no-strict", "--format=json", f"--out={tmp_path}/o") == 4
    rows = [(row["file"], row["atol"], row["strict"]) for row in json.loads(capsys.readouterr().out)]
    assert rows == [("a,b.py", 0.001, False), ("c.py", 0.001, False)]


@pytest.mark.parametrize("value", ["-1", "nan", "inf", "much"])
def test_a_bad_number_names_its_flag(value, capsys):
    assert main("a.py", f"--atol={value}") == 2
    assert "--atol: expected a number" in capsys.readouterr().err


def test_the_help_has_each_text_and_default(capsys):
    assert main("--help") == 0
    text = capsys.readouterr().out
    for part in (
        "judge PATHS",
        "Judge some files.",
        "5% or so",
        "How often. Default: 3.",
        "Do not be strict.",
    ):
        assert part in text


def test_in_the_launchpad_zero_is_the_default_only_where_it_is_no_valid_value():
    from dagster import job, op

    from kernelhouse.pipeline.orchestration.assets import launchpad

    @op(config_schema=launchpad.schema(Judge))
    def judge(context):
        assert launchpad.parse(Judge, context.op_config) == Judge(paths=(Path("a"), Path("b")), atol=0.0)

    config = {"ops": {"judge": {"config": {"paths": ["a", "b"], "atol": 0, "tries": 0}}}}

    @job
    def judging():
        judge()

    assert judging.execute_in_process(config).success
