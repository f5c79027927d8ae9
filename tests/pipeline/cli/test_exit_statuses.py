"""Neither a closed pipe nor Ctrl-C changes what an exit status means."""

import os
import subprocess
import sys
from unittest import mock

import made_up
import pytest
from driver import PATIENCE_S
from made_up import write
from made_up_timings import table

from kernelhouse.pipeline.ingest import publish


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield {"stdout": writing, "stderr": writing}
    os.close(writing)


@pytest.mark.parametrize("how", ["table", "json", "markdown"])
def test_a_closed_pipe_hides_no_regression(house, tmp_path, closed_pipe, how):
    old, new = (write(tmp_path / f"{time}.csv", table([("gemm", 1, time)])) for time in (10, 20))
    assert house.start("check", new, "--against", old, "--format", how, **closed_pipe).wait(PATIENCE_S) == 4


def test_a_closed_pipe_hides_no_failed_import(house, tmp_path, closed_pipe):
    write(tmp_path / "run" / "good.json", made_up.baseline(2.0))
    write(tmp_path / "run" / "cut-off.json", b'{"level1": {')
    house.with_report_scripts()
    assert house.start("import", tmp_path / "run", **closed_pipe).wait(PATIENCE_S) == 1
    assert house.one("SELECT count(*) FROM runs") == 1


def test_ctrl_c_during_a_query_of_a_run_is_no_failure(house):
    script = """if True:
        import os, sys, threading, time
        from kernelhouse.pipeline import start
        from kernelhouse.pipeline.ingest import publish
        from kernelhouse.warehouse.storage.database import connect

        def interrupt_the_query(begun):
            while time.process_time() < begun + 0.2:
                time.sleep(0.02)
            os.kill(os.getpid(), 2)

        def endless(*_, **__):
            with connect() as connection:
                threading.Thread(target=interrupt_the_query, args=[time.process_time()]).start()
                connection.execute("SELECT sum(hash(range)) FROM range(1000000000000000)").fetchall()

        publish.publish, sys.argv[1:] = endless, ["run", "--sample", "--only", "pyc"]
        start.main()"""
    command = [sys.executable, "-P", "-c", script]
    done = subprocess.run(command, env=house.environment, capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 130 and "Error" not in done.stderr


def test_ctrl_c_while_the_command_still_loads_is_quiet():
    script = """if True:
        import importlib.metadata, os, sys
        sys.addaudithook(lambda e, of: e == "import" and of[0] == "duckdb" and os.kill(os.getpid(), 2))
        importlib.metadata.entry_points(group="console_scripts")["kernelhouse"].load()()"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")


def test_a_stopped_query_that_names_no_cause_is_an_interrupt_too(house):
    with mock.patch.object(publish, "publish", side_effect=RuntimeError("Query interrupted")):
        assert "Error" not in house("run", "--sample", "--only", "pyc", status=130).err
