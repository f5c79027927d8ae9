"""Writes schema.md and commands.md from the code: `make docs`."""

import inspect
import tempfile
from argparse import RawDescriptionHelpFormatter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import Any

import typer

from kernelhouse.pipeline import api, cli
from kernelhouse.pipeline.cli.commands import workloads
from kernelhouse.pipeline.ingest.publish import update_database
from kernelhouse.warehouse import Warehouse, markup, schema
from kernelhouse.warehouse.storage.database import Database
from kernelhouse.warehouse.storage.home import Home

NOTICE = "<!-- Written by `make docs`. Change its source, not this file. -->"


def schema_page() -> Iterator[str]:
    yield from (
        "# Schema",
        "",
        "Times are in UTC. Every view and column has the same text as its `COMMENT`.",
        "",
    )
    yield from (" · ".join(f"[{view}](#{view})" for view in schema.views()), "")
    with tempfile.TemporaryDirectory() as folder:
        home = Home(folder)
        with home.writing():
            update_database(home)
        with Database(home) as db:
            for view, about in schema.views().items():
                yield from (
                    f"## {view}",
                    "",
                    markup.markdown(about),
                    "",
                    "| Column | Type | Meaning |",
                    "|---|---|---|",
                )
                for column, kind in schema.columns(db.connection, view).items():
                    yield f"| `{column}` | `{kind}` | {markup.markdown(schema.describe(view, column))} |"
                yield ""
    yield from ("## Macros", "", "| Call | Gives |", "|---|---|")
    yield from (f"| `{call}` | {markup.markdown(about)} |" for call, about in schema.macros().items())


def commands_page() -> Iterator[str]:
    intro = (
        "[Operations](operations.md) has the settings and the exit statuses. [Python](#python) is at the end."
    )
    yield from ("# Commands", "", intro, "")
    yield from help_section(typer.main.get_command(cli.make_app()), "kernelhouse")
    yield from ("## Python", "", "### Asking", "", "`from kernelhouse.warehouse import Warehouse`")
    yield from _functions(Warehouse)
    yield from ("", "### Changing a home", "", "`from kernelhouse.pipeline import api`")
    yield from _functions(api)


def _functions(owner: Any) -> Iterator[str]:
    """A class's or module's description, and a list item for each of its own documented public functions."""
    yield from ("", inspect.getdoc(owner) or "")
    for name, function in vars(owner).items():
        if inspect.isfunction(function) and inspect.getmodule(function) is inspect.getmodule(owner):
            if name.startswith("_") or not (about := inspect.getdoc(function)):
                continue
            given = inspect.signature(function).parameters.values()
            parameters = [p.replace(annotation=p.empty) for p in given if p.name != "self"]
            yield from ("", f"- `{name}{inspect.Signature(parameters)}`: {indent(about, '  ').lstrip()}")


def help_section(command: Any, path: str) -> Iterator[str]:
    if parser := workloads.parser_of(command.name):
        parser.formatter_class = partial(RawDescriptionHelpFormatter, width=100)
        text = parser.format_help()
    else:
        text = command.get_help(command.context_class(command, info_name=path, terminal_width=100))
    yield from (f"## {path}", "", "```text", text.rstrip(), "```", "")
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from help_section(subcommand, f"{path} {name}")


def pages() -> dict[str, str]:
    return {
        name: "\n".join([NOTICE, "", *lines, ""])
        for name, lines in (("schema.md", schema_page()), ("commands.md", commands_page()))
    }


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
