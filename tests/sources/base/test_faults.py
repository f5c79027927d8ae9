"""What upstreams do wrong, from a real server."""

import gzip
import html
import json
import logging
import socket
import struct
import time
from urllib.parse import quote

import pyarrow.parquet as pq
import pytest
from fake_sol import FakeSol, submission
from pydantic import SecretStr
from readers import tables_of

from kernelhouse.sources.base import http
from kernelhouse.sources.base.source import FetchError
from kernelhouse.sources.registry import load_settings
from kernelhouse.warehouse.storage.archive import Archive

TOKEN = "s3cret-t0ken-value"
RUNS = "SELECT run_digest, listed FROM runs ORDER BY ALL"
RANKS = "SELECT run_digest, rank FROM leaderboard ORDER BY ALL"


def reset(handler, _):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.connection.close()
    return True


def hang(*_):
    time.sleep(1.5)
    return True


def cut_off(handler, reply):
    body = json.dumps(reply).encode()
    handler.answer(200, body[:20], {"Content-Length": len(body)})
    return True


FAULTS = {
    "reset": reset,
    "429": lambda *_: (429, {}, {"Retry-After": "0"}),
    "503": lambda *_: (503, {}),
    "cut off": cut_off,
    "cut off, with a length to match": lambda _, reply: json.dumps(reply).encode()[:20],
    "html": lambda *_: b"<html>Down for maintenance</html>",
}


@pytest.fixture
def waits(monkeypatch):
    """The client's waits, recorded instead of slept."""
    recorded = []
    clock = type("Clock", (), {"monotonic": time.monotonic, "sleep": lambda s: s and recorded.append(s)})
    monkeypatch.setattr(http, "time", clock)
    return recorded


def run_keys(snapshot):
    return {run["run_key"] for run in tables_of(snapshot)["runs"]}


def fail(sol, fault, where, times=10**6):
    left = [times]

    def intercept(handler, reply):
        if where in handler.path and left[0]:
            left[0] -= 1
            return fault(handler, reply)
        return None

    sol.intercept = intercept


@pytest.mark.parametrize("fault", FAULTS)
def test_a_transient_fault_is_retried(house, sol, fault, waits):
    clean = house.fetch(publish=False)
    fail(sol, FAULTS[fault], "/submissions", times=2)
    assert house.fetch(publish=False).entries == clean.entries
    assert len(waits) == 2


def test_a_request_that_times_out_is_retried(house, sol, waits):
    clean = house.fetch(publish=False)
    fail(sol, hang, "/submissions", times=1)
    assert house.set(request_timeout_s=1).fetch(publish=False).entries == clean.entries
    assert waits  # On a busy machine, other requests may time out too.


def test_retry_after_is_honoured_but_not_for_ever(house, sol, waits):
    fail(sol, lambda *_: (429, {}, {"Retry-After": "7"}), "/kernels/1", times=1)
    assert house.fetch(publish=False).complete and waits == [7]
    fail(sol, lambda *_: (429, {}, {"Retry-After": "3600"}), "/kernels/1")
    assert "3600 s" in house.fetch(publish=False).errors[0] and waits == [7]


def test_an_unreachable_host_is_tried_a_few_times_in_all(house, sol, waits):
    sol.close()
    [error] = house.fetch(publish=False).errors
    assert "no connection" in error and sol.url in error and sum(waits) < 1


def test_a_host_that_keeps_failing_is_not_asked_for_every_kernel(house, sol, waits):
    sol.kernels |= {id: sol.kernels[1] | {"id": id} for id in range(3, 50)}
    fail(sol, FAULTS["503"], "/leaderboard")
    assert "3 kernels in a row" in house.fetch(publish=False).errors[-1]
    assert len(sol.requests) == 1 + 3 * http.ATTEMPTS


def test_a_dripping_reply_is_given_up_on(house, sol, waits, monkeypatch):
    def drip(handler, _):
        handler.answer(200, b"", {"Content-Length": 10**6})
        for _ in range(10**4):  # Until the client hangs up.
            handler.wfile.write(b" ")
            time.sleep(0.02)
        return True

    monkeypatch.setattr(http, "_TIMEOUTS_PER_REPLY", 2)
    house.set(request_timeout_s=0.1)
    fail(sol, drip, "/kernels")
    assert "failed 3 times" in house.fetch(publish=False).errors[0]


def test_a_partial_fetch_keeps_what_it_got_unlists_nothing_and_resumes(house, with_sol, sol, waits):
    sol.submissions.append(submission(30, "delta", 0.5, 0.05))
    sol.submissions.remove(sol.row(10))
    fail(sol, FAULTS["503"], "kernel_id=2")
    assert not house.fetch().complete
    assert house.one("SELECT count(*), bool_and(listed) FROM runs") == (7, True)

    sol.intercept, sol.requests = lambda *_: None, []
    assert house.fetch().complete
    assert [path for path, _ in sol.requests if "/submissions" in path] == [
        "/submissions?kernel_id=2&offset=0&limit=50"
    ]
    assert house.column("SELECT external_id FROM runs WHERE NOT listed") == ["submission/10"]


def test_resuming_fetches_again_what_has_moved_since(house, sol, waits):
    fail(sol, FAULTS["503"], "kernel_id=2")
    house.fetch(publish=False)
    sol.intercept = lambda *_: None
    sol.submissions.append(submission(30, "alpha", 0.1, 0.3))
    assert len(run_keys(house.fetch(publish=False))) == 7


def test_rows_that_shift_between_pages_are_not_missed(house, sol):
    """After its first page, kernel 1 gains a row and kernel 2 loses one."""
    sol.submissions += [
        submission(1000 * id + n, "delta", 0.1, 0.3, kernel_id=id) for id in (1, 2) for n in range(120)
    ]
    shifts = {
        "/submissions?kernel_id=1": lambda: sol.submissions.append(submission(999, "delta", 0.1, 0.3)),
        "/submissions?kernel_id=2": lambda: sol.submissions.remove(sol.row(2119, kernel_id=2)),
    }
    sol.intercept = lambda handler, _: shifts.pop(handler.path.partition("&")[0], lambda: None)()
    assert house.fetch().complete and not shifts
    assert {f"submission/{row['id']}" for row in sol.submissions} <= set(
        house.column("SELECT external_id FROM runs")
    )
    assert house.one("SELECT count(*) = count(DISTINCT run_key) FROM runs")


def test_a_page_that_repeats_for_ever_ends_its_kernel(house, sol):
    page = sol.reply("/submissions?kernel_id=1&offset=0&limit=50")["data"] | {"total": 10**9}
    fail(sol, lambda *_: {"data": page}, "kernel_id=1")
    snapshot = house.fetch(publish=False)
    assert "only repeats" in snapshot.errors[0] and len(run_keys(snapshot)) == 6


@pytest.mark.slow
def test_a_renamed_field_or_a_board_that_is_suddenly_empty_loses_nothing_and_is_named(house, sol):
    house.fetch()
    before = house.rows(RUNS), house.rows(RANKS)
    for field in ("latency_ms", "is_correct", "rankings", "workloads", "total"):
        sol.intercept = lambda _, reply, field=field: (
            json.dumps(reply).replace(f'"{field}"', '"renamed"').encode()
        )
        errors = house.fetch().errors
        assert (house.rows(RUNS), house.rows(RANKS)) == before, field
        assert f"{field} is missing" in " ".join([*errors, *house.column("SELECT reason FROM rejects")])

    sol.intercept = lambda *_: None
    sol.submissions.clear()
    house.fetch()
    assert (house.rows(RUNS), house.rows(RANKS)) == before
    assert any("the board is empty" in detail for detail in house.column("SELECT detail FROM notices"))


@pytest.mark.slow
def test_a_failed_source_stops_no_other_and_the_token_goes_nowhere_else(house, sol):
    other = FakeSol()
    other.files["/pyc.json"] = {"rows": [{"kernel": "k", "best_ms": 1}]}

    def intercept(handler, reply):
        if handler.path == "/kernels/1":
            return 302, b"", {"Location": other.url + handler.path}
        if handler.path == "/kernels/2":
            return 403, {"detail": f"bad token {TOKEN}"}
        return reply | {"echo": TOKEN}

    sol.intercept = intercept
    house.set(sol_token=TOKEN, pyc_url=f"{other.url}/pyc.json")
    done = house.with_report_scripts().process("run", "--only", "sol-execbench,pyc", status=1)
    other.close()

    assert "/kernels/2 answered HTTP 403" in done.err
    assert dict(house.rows("SELECT source, count(*) FROM runs GROUP BY ALL")) == {
        "sol-execbench": 5,
        "pyc": 1,
    }
    assert (house.home.exports / "latest" / "runs.parquet").exists()
    sent = {(path.startswith("/submissions"), authorization) for path, authorization in sol.requests}
    assert sent == {(True, f"Bearer {TOKEN}"), (False, None)}
    assert [authorization for _, authorization in other.requests] == [None, None]
    stored = [
        path for path in house.home.root.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()
    ]
    assert not stored and TOKEN not in done.out + done.err
    # The archive and the export are compressed, so their bytes alone would not show it.
    replies = b"".join(s.read(entry) for s in Archive(house.home.archive).snapshots() for entry in s.entries)
    assert b"[token]" in replies and TOKEN.encode() not in replies
    exported = [pq.read_table(path).to_pylist() for path in (house.home.exports / "latest").glob("*.parquet")]
    assert TOKEN not in repr(exported)


def test_a_malformed_token_is_refused_without_being_shown(house):
    done = house.set(sol_token=f"{TOKEN}\nmore")("run", "--only", "sol-execbench", status=2)
    assert "KERNELHOUSE_SOL_TOKEN" in done.err and TOKEN not in done.err


def test_a_token_is_sent_only_where_asked_and_no_echo_of_it_survives(sol, caplog, waits):
    token = 's3cret/t0ken+va"lue=&'
    echoes = [
        token,
        json.dumps(token).replace("/", "\\/"),
        "".join(f"\\u{ord(character):04X}" for character in token),
        quote(token, safe=""),
        quote(quote(token)).lower(),
        html.escape(token),
    ]
    body = json.dumps(echoes)

    def refuse(body):
        raise ValueError(body)

    caplog.set_level(logging.DEBUG)
    with http.Client(load_settings(), SecretStr(token)) as client:
        for reply in (body.encode(), body.encode("utf-16"), gzip.compress(body.encode())):
            sol.intercept = lambda *_, reply=reply: reply
            kept = json.loads(client.get(f"{sol.url}/kernels", with_token=reply.startswith(b"[")))
            assert [echo.strip('"') for echo in kept] == ["[token]"] * len(echoes)
        assert [sent for _, sent in sol.requests] == [f"Bearer {token}", None, None]

        errors = []
        for location in (f"unknown://login?t={echoes[3]}", f"{sol.url}/kernels?again={echoes[3]}", None):
            sol.intercept = lambda *_, to=location: (302, b"", {"Location": to}) if to else body.encode()
            with pytest.raises(FetchError) as failure:
                client.get(f"{sol.url}/kernels", refuse, with_token=True)
            errors.append(str(failure.value))
    assert "unknown://login'" in errors[0] and "[token]" in errors[2] and "GET /kernels" in caplog.text
    assert "s3cret" not in " ".join(errors) + caplog.text
