"""A made-up SOL-ExecBench and KernelIndex that change from day to day, served on loopback."""

import hashlib
import json
import random
import threading
from collections.abc import Iterator
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .. import sol_pages
from ..sol_pages import KERNELS, PAGE_SIZE, reply
from .catalog import catalog

NEW_EACH_DAY = 300
CATALOG_RUNS, NEW_EACH_MONTH = 8000, 200
_BOARD_FIELDS = (
    "user_id",
    "username",
    "sol_score",
    "latency_ms",
    "fast_1_count",
    "fast_1_total",
    "avg_speedup",
    "submitted_at",
)
File = tuple[str, str, bytes]
"""A reply's name in a snapshot, its URL and its body."""


class Site:
    """It starts with 40 submissions to each kernel, and serves only each kernel's newest 50."""

    def __init__(self, port: int) -> None:
        self.day, self._rng, self._last_id = 0, random.Random(0), 0
        self.kernels = {number: sol_pages.definition(number) for number in range(1, KERNELS + 1)}
        self.submissions: dict[int, list[dict[str, Any]]] = {number: [] for number in self.kernels}
        self._catalog = (-1, b"")
        self._served: dict[str, bytes] = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", port), self._handler())
        self.base = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self._submit([number for number in self.kernels for _ in range(40)])

    def next_day(self) -> set[int]:
        """Returns the kernels that got a submission."""
        self.day += 1
        self._submit(chosen := self._rng.choices(list(self.kernels), k=NEW_EACH_DAY))
        return set(chosen)

    def serve_today(self) -> dict[str, str]:
        """Returns the settings that point kernelhouse here."""
        files = [
            self.listing(),
            *self.index(),
            *(file for number in self.kernels for file in self.kernel(number)),
        ]
        self._served = {url.removeprefix(self.base): body for _, url, body in files}
        return {
            "KERNELHOUSE_SOL_URL": self.base,
            "KERNELHOUSE_KERNELINDEX_URL": f"{self.base}/latest.json",
            "KERNELHOUSE_REQUEST_INTERVAL_S": "0",
        }

    def listing(self) -> File:
        kernels = [
            {"id": n, "gpu_types": ["B200"], "submission_count": len(rows)}
            for n, rows in self.submissions.items()
        ]
        return "listing", f"{self.base}/kernels", reply({"kernels": kernels})

    def kernel(self, number: int, window: int | None = PAGE_SIZE) -> Iterator[File]:
        for stack in ("v1.1", "v1.0"):
            url = f"{self.base}/leaderboard/kernel/{number}/B200?evaluation_stack_version={stack}"
            yield f"board/B200/{stack}", url, self._board(number, stack)
        yield "definition", f"{self.base}/kernels/{number}", reply(self.kernels[number])
        rows = self.submissions[number][::-1][:window]
        for offset in range(0, len(rows), PAGE_SIZE):
            page = {"submissions": rows[offset : offset + PAGE_SIZE], "total": len(rows), "offset": offset}
            url = f"{self.base}/submissions?kernel_id={number}&offset={offset}&limit={PAGE_SIZE}"
            yield "submissions", url, reply(page)

    def index(self) -> list[File]:
        if self._catalog[0] != (month := min(self.day // 30, 11)):
            self._catalog = month, catalog(CATALOG_RUNS + month * NEW_EACH_MONTH)
        url, content = f"{self.base}/catalog-{month}.jsonl.zst", self._catalog[1]
        pointer = json.dumps({"url": url, "sha256": hashlib.sha256(content).hexdigest()}).encode()
        return [("pointer", f"{self.base}/latest.json", pointer), ("catalog", url, content)]

    def _submit(self, kernels: list[int]) -> None:
        date = datetime(2026, 1, 1) + timedelta(days=self.day)
        for number in kernels:
            self._last_id += 1
            self.submissions[number] += sol_pages.made_up_submissions(
                [self._last_id], self.kernels[number], self._rng, date
            )

    def _board(self, number: int, stack: str) -> bytes:
        best: dict[str, dict[str, Any]] = {}
        for row in sorted(self.submissions[number], key=lambda row: -row["sol_score"]):
            if row["evaluation_stack_version"] == stack:
                best.setdefault(row["username"], row)
        rankings = [
            {"rank": rank, "submission_id": row["id"], **{name: row[name] for name in _BOARD_FIELDS}}
            for rank, row in enumerate(best.values(), 1)
        ]
        return reply({"gpu_type": "B200", "evaluation_stack_version": stack, "rankings": rankings})

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                body = site._served.get(self.path)
                self.send_response(404 if body is None else 200)
                self.send_header("Content-Length", str(len(body or b"")))
                self.end_headers()
                self.wfile.write(body or b"")

            def log_message(self, *_: Any) -> None:
                pass

        return Handler
