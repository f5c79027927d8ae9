"""The MCP server: which tools and resources it has, and how their replies and errors are sent."""

import inspect
import json
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from importlib.metadata import version
from typing import Any

import anyio
import duckdb
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from ...kernels.api import OptionError
from ...warehouse import KernelhouseError, markup
from ...warehouse.storage.home import Home
from . import judging, replies, resources
from .questions import Questions

_QUESTIONS = "find best layer leaderboard records show compare target standings score sql"
_LONGEST_ERROR = 4_000
_STOPPING_S = judging.STOPPING_S + 5


class Server(MCPServer[None]):
    def __init__(self) -> None:
        super().__init__(
            "kernelhouse", instructions=resources.RULES, version=version("kernelhouse"), log_level=None
        )
        self._calls: set[anyio.CancelScope] = set()

    def serve(self) -> None:
        """Answer on stdio, until the client goes or a signal comes."""

        async def run() -> None:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._exit_on_signal)
                await self.run_stdio_async()
                tasks.cancel_scope.cancel()

        try:
            anyio.run(run)
        except* BrokenPipeError:
            pass  # The client left before its reply.

    async def _exit_on_signal(self) -> None:
        """Cancel the calls first, so that they end their processes and delete their files."""
        ending = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        heeded = [number for number in ending if signal.getsignal(number) != signal.SIG_IGN]
        with anyio.open_signal_receiver(*heeded) as signals:
            number = await anext(signals)
            with anyio.move_on_after(_STOPPING_S, shield=True):
                while self._calls:
                    for call in self._calls:
                        call.cancel()
                    await anyio.sleep(0.05)
            os._exit(128 + number)  # The SDK's read of stdin cannot be cancelled.

    async def call_tool(self, name: str, arguments: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """The SDK ignores an unknown argument, which would answer another question than the one asked."""
        tools = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}
        if name not in tools:
            needs = " evaluate needs `kernelhouse mcp --allow-evaluate`." * ("evaluate" not in tools)
            raise ToolError(f"There is no tool {name[:100]!r}. There are: {', '.join(tools)}.{needs}")
        if unknown := arguments.keys() - tools[name].keys():
            raise ToolError(
                f"{name} has no argument {min(unknown)[:100]!r}. It takes: {', '.join(tools[name])}."
            )
        with anyio.CancelScope() as call:
            self._calls.add(call)
            try:
                return await super().call_tool(name, arguments, *args, **kwargs)
            finally:
                self._calls.remove(call)
        raise ToolError("The server was stopped. Start it again, and repeat the call.")


def make(home: Home, *, allow_evaluate: bool = False) -> Server:
    server, questions = Server(), Questions(home)
    for name in _QUESTIONS.split():
        _add(server, getattr(questions, name), ToolAnnotations(read_only_hint=True, open_world_hint=False))
    _add(server, judging.problem, ToolAnnotations(read_only_hint=True))
    if allow_evaluate:
        _add(server, judging.Judge(home).evaluate, ToolAnnotations(destructive_hint=False))
    resource = partial(server.resource, mime_type="text/markdown")

    @resource("kernelhouse://schema")
    def schema() -> str:
        """Every view and macro that sql can use."""
        return resources.views()

    @resource("kernelhouse://schema/{view}")
    def columns(view: str) -> str:
        """A view's columns, with their types and meanings."""
        with _explained(ResourceError):
            return resources.columns(questions.warehouse(), view)

    @resource("kernelhouse://comparability")
    def comparability() -> str:
        """Which times may be compared, and the facets of each family of results."""
        with _explained(ResourceError):
            return resources.comparability(questions.warehouse())

    return server


def _add(server: Server, tool: Callable[..., Any], hints: ToolAnnotations) -> None:
    @wraps(tool)
    async def call(**arguments: Any) -> CallToolResult:
        with _explained(ToolError):
            if inspect.iscoroutinefunction(tool):
                reply = await tool(**arguments)
            else:
                reply = await anyio.to_thread.run_sync(partial(tool, **arguments))
        # The SDK's own text is indented, which would double its size.
        text = replies.as_text(reply)
        return CallToolResult(
            content=[TextContent(type="text", text=text)], structured_content=json.loads(text)
        )

    server.add_tool(call, description=inspect.getdoc(tool), annotations=hints)


@contextmanager
def _explained(kind: type[Exception]) -> Iterator[None]:
    """The SDK withholds the text of any other kind of error."""
    try:
        yield
    except (KernelhouseError, OptionError, duckdb.Error, OSError) as error:
        text, half = markup.printable(str(error)), _LONGEST_ERROR // 2
        # The remedy comes last.
        raise kind(text if len(text) <= _LONGEST_ERROR else f"{text[:half]} … {text[-half:]}") from None
