"""The real server in its own process, driven by the SDK's client from a test that is not async."""

import json
import os
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from driver import COMMAND
from mcp import Client, StdioServerParameters


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, tool, progress=None, **arguments):
        return self.portal.call(partial(self.client.call_tool, tool, arguments, progress_callback=progress))

    def __call__(self, tool, **arguments):
        """A reply, which must fit a model's context, and be the same as text and as data."""
        result = self.call(tool, **arguments)
        [content] = result.content
        assert not result.is_error, content.text
        assert len(content.text.encode()) <= 20_000
        assert json.loads(content.text) == result.structured_content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def read(self, address):
        return self.portal.call(self.client.read_resource, address).contents[0].text


@contextmanager
def serving(environment, *flags, command=COMMAND):
    server = StdioServerParameters(
        command=str(command[0]), args=[*command[1:], "mcp", *flags], env=environment
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client)


def processes_in(folder):
    """Those whose temporary folder is this one or below it: the server, and all that it started."""
    found = []
    for process in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        try:
            found += [process] * (
                f"TMPDIR={folder}".encode() in Path(f"/proc/{process}/environ").read_bytes()
            )
        except OSError:
            continue
    return found
