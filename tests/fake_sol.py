"""A SOL-ExecBench API on loopback, with made-up kernels that a test can change or break."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

BOARD_FIELDS = ("username", "sol_score", "latency_ms", "avg_speedup", "submitted_at")


def kernel(id, name, sizes=(128, 256), bound_ms=0.01, tags=("normalization", "L1")):
    """Each case's bound is `bound_ms`, and its baseline five times that."""
    return {
        "id": id,
        "name": name,
        "gpu_types": ["B200"],
        "tags": list(tags),
        "axes": {"rows": {"type": "var"}, "hidden_size": {"type": "const", "value": 4096}},
        "inputs": {"x": {"shape": ["rows", "hidden_size"], "dtype": "bfloat16"}},
        "outputs": {"y": {"shape": ["rows", "hidden_size"], "dtype": "bfloat16"}},
        "baseline_latency_ms": bound_ms,
        "workloads": [
            {
                "axes": {"rows": rows, "hidden_size": 4096},
                "baseline_latency_ms": 5 * bound_ms,
                "sol_ms": bound_ms,
            }
            for rows in sizes
        ],
    }


def submission(id, username, score, latency_ms, kernel_id=1, day=1, **changes):
    return {
        "id": id,
        "kernel_id": kernel_id,
        "username": username,
        "submission_mode": "release",
        "status": "COMPLETED",
        "is_correct": True,
        "is_disqualified": False,
        "sol_score": score,
        "latency_ms": latency_ms,
        "avg_speedup": 1.5,
        "gpu_type": "B200",
        "evaluation_stack_version": "v1.1",
        "submitted_at": f"2026-07-{day:02d}T10:00:00.000000",
        "finished_at": f"2026-07-{day:02d}T10:00:30.123456",
    } | changes


class FakeSol:
    """Set `intercept(handler, reply)` to change a reply: return a body, (status, body, headers), or
    True if the handler was answered by hand. `files` are served as they are. `window` limits a kernel's
    submissions to the newest, as the site does."""

    def __init__(self):
        self.kernels = {1: kernel(1, "007_rms_norm"), 2: kernel(2, "007_softmax", tags=("attention", "L2"))}
        self.submissions = [
            submission(10, "alpha", 0.60, 0.0370, day=1),
            submission(11, "beta", 0.70, 0.0280, day=2),
            submission(12, "alpha", 0.80, 0.0200, day=3),
            submission(13, "gamma", 0.79, 0.0195, day=4),
            submission(14, "alpha", 0.90, 0.0150, day=1, evaluation_stack_version="v1.0"),
            submission(12, "alpha", 0.55, 0.0430, day=3, kernel_id=2),
        ]
        self.window = None
        self.files = {}
        self.requests = []
        self.intercept = lambda handler, reply: None
        fake = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                fake.requests.append((self.path, self.headers.get("Authorization")))
                reply = fake.reply(self.path)
                changed = fake.intercept(self, reply)
                if changed is True:
                    self.close_connection = True
                    return
                reply = reply if changed is None else changed
                self.answer(*(reply if isinstance(reply, tuple) else (200, reply)))

            def answer(self, status, body, headers=None):
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def row(self, id, kernel_id=1):
        return next(row for row in self.submissions if (row["id"], row["kernel_id"]) == (id, kernel_id))

    def reply(self, target):
        url = urlsplit(target)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        if url.path in self.files:
            return self.files[url.path]
        if url.path == "/kernels":
            listed = [
                {"id": id, "gpu_types": ["B200"], "submission_count": len(self._of(id))}
                for id in self.kernels
            ]
            return {"data": {"kernels": listed}}
        if match := re.fullmatch(r"/kernels/(\d+)", url.path):
            return {"data": self.kernels[int(match[1])]}
        if match := re.fullmatch(r"/leaderboard/kernel/(\d+)/B200", url.path):
            return {"data": self._board(int(match[1]), query["evaluation_stack_version"])}
        if url.path == "/submissions":
            rows, offset = self._of(int(query["kernel_id"]))[: self.window], int(query["offset"])
            return {
                "data": {
                    "submissions": rows[offset : offset + min(int(query["limit"]), 50)],
                    "total": len(rows),
                }
            }
        return 404, {"detail": "Not Found"}

    def _of(self, kernel_id):
        return [dict(row) for row in reversed(self.submissions) if row["kernel_id"] == kernel_id]

    def _board(self, kernel_id, stack):
        ranked = [
            row
            for row in self._of(kernel_id)
            if (row["evaluation_stack_version"], row["submission_mode"]) == (stack, "release")
            and row["is_correct"]
            and not row["is_disqualified"]
        ]
        best = {}
        for row in sorted(ranked, key=lambda row: -row["sol_score"]):
            best.setdefault(row["username"], row)
        bound = {
            "username": "SOL Bound",
            "sol_score": 1,
            "latency_ms": self.kernels[kernel_id]["baseline_latency_ms"],
        }
        rankings = [
            {"rank": rank, "submission_id": row.get("collection_submission_id") or row["id"]}
            | {name: row[name] for name in BOARD_FIELDS}
            for rank, row in enumerate(best.values(), 1)
        ]
        return {
            "gpu_type": "B200",
            "evaluation_stack_version": stack,
            "rankings": [bound | {"rank": None, "is_reference": True}, *rankings],
        }
