"""How a child process and its parent talk. Requests are pickled, and replies, which may lie, are JSON."""

import json
import pickle
import socket
import struct
from typing import Any

from ..harness.errors import one_line
from ..harness.workload import Record

MALFORMED = "it sent a reply that is malformed or too long"

_LENGTH = struct.Struct("Q")


class Verdict(Exception):
    """Ends a candidate's turn with any verdict but `correct`."""

    def __init__(self, verdict: str, reason: str, mismatch: Record | None = None) -> None:
        super().__init__(reason)
        self.verdict, self.reason, self.mismatch = verdict, one_line(reason), mismatch


def send_request(channel: socket.socket, request: object, *files: int) -> None:
    content = pickle.dumps(request)
    socket.send_fds(channel, [_LENGTH.pack(len(content))], files)
    channel.sendall(content)


def read_request(channel: socket.socket) -> tuple[Any, list[int]]:
    """The next request, and the open files that came with it. Raises `EOFError` if the parent has gone."""
    head, files, _, _ = socket.recv_fds(channel, _LENGTH.size, 1)
    if not head:
        raise EOFError
    return pickle.loads(channel.recv(_LENGTH.unpack(head)[0], socket.MSG_WAITALL)), files


def send_reply(channel: socket.socket, reply: Record, *files: int) -> None:
    line = json.dumps(reply, allow_nan=False).encode() + b"\n"
    socket.send_fds(channel, [line[:1]], files)
    channel.sendall(line[1:])
