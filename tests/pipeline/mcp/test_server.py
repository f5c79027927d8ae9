"""The real server, driven by the SDK's client."""

import json
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from importlib.util import find_spec

import anyio
import pytest
from driver import COMMAND, PATIENCE_S, ROOT, wait_for
from fake_sol import FakeSol, submission
from made_up import baseline, evaluation, write
from mcp import MCPError
from mcp_client import processes_in, serving

from kernelhouse.pipeline.mcp import questions
from kernelhouse.warehouse import InputError, Warehouse
from kernelhouse.warehouse.storage.home import Home

ENDLESS = "SELECT sum(hash(range)) FROM range(1000000000000000)"
NEEDS_TORCH = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="needs the extra [torch]")]
# Each tool's arguments, and the command that asks the same.
QUESTIONS = {
    "find": ({"text": "pyc", "axes": {"m": 100}}, "find pyc --axis m=100"),
    "best": ({"operation": "gemm", "gpu": "H100"}, "best gemm --gpu H100"),
    "layer": (
        {"model": "Llama-3.1-8B", "gpu": "H100", "batch": 50},
        "layer Llama-3.1-8B --gpu H100 --batch 50",
    ),
    "leaderboard": ({"problem": "L1/007"}, "leaderboard L1/007"),
    "records": ({"problem": "L1/007"}, "records L1/007"),
    "show": ({"run": "submission/13"}, "show submission/13"),
    "compare": ({"a": "submission/13", "b": "submission/11"}, "compare submission/13 submission/11"),
    "target": ({"kernel": "L1/007", "user": "beta"}, "target L1/007 --user beta"),
    "standings": ({"user": "beta"}, "standings --user beta"),
    "score": ({"evaluated_only": True}, "score --evaluated-only"),
    "sql": ({"query": "FROM families"}, ["sql", "FROM families"]),
}


def prepare_for_agents(house, folder):
    with closing(FakeSol()) as sol:
        sol.submissions += [
            submission(100 + n, f"team {n}", 0.5 - n / 1000, 0.05 + n / 1000, kernel_id=2) for n in range(70)
        ]
        house.set(sol_url=sol.url).fetch(publish=False)
    write(folder / "run/eval_results.json", evaluation(2.0, 16.0))
    write(folder / "run/baseline_time_torch.json", baseline(8.0, 8.0))
    house.stage(folder / "run", level=1)
    house.fetch("pyc", "aiconfigurator", sample=True)


@pytest.fixture(scope="module")
def home(shared_home):
    return shared_home(prepare_for_agents)


@pytest.fixture(scope="module")
def agent(home):
    with serving(home.environment) as agent:
        yield agent


def test_by_default_every_tool_only_reads(agent):
    tools = agent.tools()
    assert list(tools) == [*QUESTIONS, "problem"]
    assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools.values())
    assert "--allow-evaluate" in agent.error("evaluate", source="", problem="1/19")


@pytest.mark.parametrize("tool", QUESTIONS)
def test_a_tool_gives_the_commands_rows_and_caveats(agent, home, tool):
    arguments, command = QUESTIONS[tool]
    reply = agent(tool, **arguments)
    done = home(*(command.split() if isinstance(command, str) else command), "--format", "json")
    rows = done.json if isinstance(done.json, list) else done.json.get("operations", [done.json])
    assert reply["rows"]
    assert reply["total"] == len(rows) or tool == "find"
    compared = [
        (row[key], own[key])
        for row, own in zip(rows, reply["rows"], strict=False)
        for key in own
        if isinstance(row.get(key), int | float | str) and not str(row[key]).startswith("sha256:")
    ]
    assert compared or tool == "find"
    for theirs, own in compared:
        assert own == (pytest.approx(theirs, rel=1e-5) if isinstance(theirs, float) else theirs)
    of_rows = [caveat for row in rows[: len(reply["rows"])] for caveat in row.get("caveats", ())]
    assert {*done.err.splitlines(), *of_rows} <= set(reply["caveats"])


def test_a_reply_has_what_only_the_commands_table_shows(agent):
    assert {row["match"] for row in agent("find", **QUESTIONS["find"][0])["rows"]} == {"nearest size"}
    assert "SOL Bound" in agent("leaderboard", problem="L1/007")["rows"][0]["reference_times"]
    assert agent("layer", **QUESTIONS["layer"][0])["summary"]["total_ns"].keys() == {
        "vllm",
        "sglang",
        "trtllm",
    }
    assert agent("standings", stack="v1.1")["rows"][0]["implementation"] == "alpha"
    assert [row["outcome"] for row in agent("standings", user="alpha", vs="beta")["rows"]] == ["win"]
    assert agent("score", table="by_level", evaluated_only=True)["rows"][0]["low"] is not None
    assert agent("target", user="beta")["total"] >= 2
    assert "SOL Bound" in agent("leaderboard", problem="L1/007", offset=1)["rows"][0]["reference_times"]
    assert agent("standings", stack="v1.1")["rows"][0]["collections"]["L1"]["firsts"] == 1
    assert "is an estimate" in str(agent("target", kernel="L1/007", user="beta")["caveats"])
    by_level = agent("score", table="by_level", metrics=["pass@1"], pool=["r*"], evaluated_only=True)
    assert {row["metric"] for row in by_level["rows"]} == {"pass@1"}
    two = agent("layer", model="Llama-3.1-8B", gpu="H100", framework="vllm,sglang")
    assert two["summary"]["total_ns"].keys() == {"vllm", "sglang"}


def test_the_first_page_of_best_says_where_its_later_tables_start(agent):
    question = {"operation": "gemm", "gpu": "H100", "axes": {"m": 64, "n": 6144, "k": 4096}, "limit": 1}
    reply = agent("best", **question)
    libraries = reply["summary"]["libraries"]
    assert libraries["offset"] + libraries["total"] == reply["total"]
    sources = [
        agent("best", **question, offset=libraries["offset"] + n)["rows"][0]["source"] for n in (-1, 0)
    ]
    assert sources == ["pyc", "aiconfigurator"]


def test_pages_fit_and_together_hold_every_row(agent, home):
    names, offset, pages = [], 0, 0
    while offset is not None:
        reply = agent("leaderboard", problem="L2/007", limit=1000, offset=offset)
        names += [row["implementation"] for row in reply["rows"]]
        offset, pages = reply["next_offset"], pages + 1
        assert offset is None or f"offset={offset}" in reply["caveats"][-1]
    assert names == [row["implementation"] for row in home("leaderboard", "L2/007", "--format", "json").json]
    assert (pages > 1, reply["total"]) == (True, len(names))

    reply = agent("sql", query="SELECT range AS n, 1 AS n FROM range(5000)", limit=2, offset=10)
    assert (reply["rows"], reply["total"]) == ([{"n": 10, "n_1": 1}, {"n": 11, "n_1": 1}], 5000)


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("best", {"op": "gemm"}, "It takes: operation"),
        ("best", {"axes": {"m": "many"}}, "integer"),
        ("layer", {"model": "Lama", "gpu": "H100"}, "Llama-3.1-8B"),
        ("layer", {"model": "a" * 50_000, "gpu": "H100"}, "Llama-3.1-8B"),
        ("score", {"pool": ["r*"]}, "by_level"),
        ("sql", {"query": "COPY runs TO 'runs.csv'"}, "one SELECT"),
        ("standings", {"user": "alpa"}, "list them"),
        ("leaderboard", {"problem": "L1/007", "offset": 99}, "There are"),
        ("sql", {"query": "FROM run"}, "SHOW TABLES"),
        ("sql", {"query": "SET threads = 1"}, "one SELECT"),
        ("sql", {"query": "CREATE TEMP VIEW runs AS SELECT 1; FROM runs"}, "WITH"),
        ("sql", {"query": "SELECT repeat('x', 4000000000) || repeat('y', 4000000000)"}, "2 GB"),
    ],
)
def test_an_error_says_what_to_try(agent, tool, arguments, advice):
    assert advice in agent.error(tool, **arguments)


def test_sql_reads_the_librarys_files_and_no_others(agent, home, tmp_path):
    assert agent("sql", query="SELECT max(latency_ns) AS ns FROM library_gemm")["rows"][0]["ns"] > 0
    (mine := tmp_path / "mine.csv").write_text("word\nprivate-text\n")
    [tables] = home.home.library.iterdir()
    around = f"{tables}/{'../' * len(tables.parts)}{mine}"
    for query in (f"FROM '{mine}'", f"FROM read_text('{around}')", f"FROM glob('{tmp_path}/*')"):
        refusal = agent.error("sql", query=query)
        assert "Read only the warehouse's views" in refusal
        assert "private-text" not in refusal


def test_sql_is_stopped_at_its_time_limit(home, monkeypatch):
    monkeypatch.setattr(questions, "SQL_LIMIT_S", 0.5)
    with pytest.raises(InputError, match=r"more than 0\.5 s"):
        anyio.run(questions.Questions(home.home).sql, ENDLESS)


def test_sql_on_a_snapshot_converts_it_only_once_and_is_as_confined(home, tmp_path):
    with Warehouse(home.home.root) as house:
        house.export(tmp_path / "snapshot")
    asked = questions.Questions(Home(tmp_path / "snapshot"))
    asked.warehouse()
    (tmp_path / "snapshot/runs.parquet").write_bytes(b"A second conversion would refuse this.")
    both = "SELECT (SELECT count(*) FROM runs) AS runs, (SELECT count(*) FROM library_gemm) AS gemms"
    assert anyio.run(asked.sql, both)["rows"] == home("sql", both, "--format", "json").json
    with pytest.raises(InputError, match="Read only the warehouse's views"):
        anyio.run(asked.sql, f"FROM read_text('{write(tmp_path / 'mine.txt', b'private')}')")


@contextmanager
def busy_server(environment, folder, tool):
    """A server in the middle of a call that never ends. The SDK's client hides its process."""
    reference = (ROOT / "docs/examples/evaluate/reference.py").read_text()
    arguments, processes = {
        "sql": ({"query": ENDLESS}, 2),
        "evaluate": ({"source": "while True: pass", "reference": reference, "device": "cpu"}, 4),
    }[tool]
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "", "version": ""}}
    messages = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command, environment = [*COMMAND, "mcp", "--allow-evaluate"], environment | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, env=environment, text=True, start_new_session=True, **pipes) as server:
        try:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            wait_for(lambda: len(processes_in(folder)) >= processes, "its processes to start")
            yield server
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("tool", "ending", "status"),
    [
        ("sql", None, 0),
        ("sql", signal.SIGTERM, 143),
        pytest.param("evaluate", signal.SIGINT, 130, marks=NEEDS_TORCH),
    ],
)
def test_a_server_that_is_stopped_in_a_call_leaves_nothing(home, tmp_path, tool, ending, status):
    (folder := tmp_path / "tmp").mkdir()
    with busy_server(home.environment | {"XDG_CACHE_HOME": str(tmp_path / "cache")}, folder, tool) as server:
        if ending:
            server.send_signal(ending)
        else:
            server.stdout.close()
            server.stdin.close()
        assert server.wait(PATIENCE_S) == status
        wait_for(lambda: not processes_in(folder), "its processes to end")
        assert (server.stderr.read(), list(folder.iterdir())) == ("", [])


def test_a_query_ends_even_with_no_server_to_stop_it(home):
    database = {"home": str(home.home.root), "converted_file": None, "caveats": []}
    request = {"database": database, "alarm_s": 1, "sql": ENDLESS, "limit": 1, "offset": 0}
    command = [sys.executable, "-P", "-m", questions.confined.__name__]
    done = subprocess.run(command, input=json.dumps(request), text=True, timeout=PATIENCE_S, check=False)
    assert done.returncode == -signal.SIGALRM


def test_the_schema_and_the_rules_are_resources(agent):
    assert "- leaderboard: One row" in agent.read("kernelhouse://schema")
    assert "- group_key (VARCHAR): Digest" in agent.read("kernelhouse://schema/runs")
    assert "- sol_execbench_leaderboard: " in agent.read("kernelhouse://comparability")
    with pytest.raises(MCPError, match="lists them"):
        agent.read("kernelhouse://schema/nothing")


def test_a_publish_is_seen_without_a_restart(house, home):
    with serving(house.environment) as agent:
        assert "run --sample" in agent.error("show", run="submission/13")
        house.copy_of(home)
        assert "notes" not in agent("show", run="submission/13")["rows"][0]
        house.note("submission/13", "Seen again.")
        assert "behind its archive" in str(agent("show", run="submission/13")["caveats"])
        house.publish()
        reply = agent("show", run="submission/13")
        assert reply["rows"][0]["notes"][0]["text"] == "Seen again."
        assert "behind" not in str(reply["caveats"])
        assert agent("sql", query="FROM notes")["total"] == 1
