"""The `kernelhouse` command. A command imports what it needs when it runs, so that reading is quick."""

import errno
import logging
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import duckdb
import typer
from typer.core import TyperGroup

from ...kernels.registry import WORKLOADS
from ...warehouse.errors import InputError, KernelhouseError
from ...warehouse.storage import address_space
from . import output
from .options import examples

_WORKLOAD_COMMANDS = dict.fromkeys(workload.command.split()[0] for workload in WORKLOADS.values())
# The sections of `--help`. Each command is a module of `commands`; the workloads share one.
SECTIONS = {
    "Get results": ("run", "ui", "import_", "withdraw"),
    "Look things up": (
        "find",
        "best",
        "layer",
        "leaderboard",
        "records",
        "changes",
        "show",
        "compare",
        "sql",
    ),
    "Judge your own kernels": ("score", "check", "target", "standings"),
    "Measure and reproduce": (*_WORKLOAD_COMMANDS, "fleet", "note"),
    "Share": ("report", "mcp", "export", "cite"),
    "Maintain": ("doctor", "verify", "rebuild"),
}
COMMANDS = [command for section in SECTIONS.values() for command in section]


class _InSections(TyperGroup):
    """Lists the commands by what people want to do."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, modules in SECTIONS.items():
            names = [module.rstrip("_") for module in modules]
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].get_short_help_str(88)) for name in names]
                )


def make_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    """The program with only these commands. One command starts sooner alone."""
    app = typer.Typer(
        name="kernelhouse",
        cls=_InSections,
        help="GPU kernel benchmark results in one DuckDB warehouse that knows which may be compared.\n\n"
        "Each command's --help has examples, which work on the sample or say what else they need.",
        epilog=examples("run --sample", "leaderboard L1/004", "find rmsnorm", 'sql "FROM runs LIMIT 5"'),
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for module in dict.fromkeys("workloads" if name in _WORKLOAD_COMMANDS else name for name in commands):
        app.add_typer(import_module(f".commands.{module}", __name__).app)
    app.callback()(_options)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("kernelhouse", version("kernelhouse"))
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit."),
    ] = False,
) -> None:
    pass


def main() -> None:
    """Exit 0: done. 1: something failed. 2: bad usage or input. 3: incomparable. 4: a regression."""
    address_space.fit()
    logger = logging.getLogger("kernelhouse")
    logger.addHandler(output.ProgressHandler())
    logger.setLevel(logging.INFO)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        _run_command()
    except KernelhouseError as error:
        output.error(str(error))
        sys.exit(error.exit_status)
    except (OSError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        output.error(f"{error}. " + ("Make room" if full else "Correct that") + " and run the command again.")
        sys.exit(1)


def _run_command() -> None:
    # A path may be any bytes, but text for a query must be Unicode.
    if re.search("[\udc80-\udcff]", " ".join(sys.argv[1:])) and sys.argv[1] not in ("import", "withdraw"):
        raise InputError("An argument is not valid text in this terminal's encoding. Retype it.")
    named = [command for command in COMMANDS if [command.rstrip("_")] == sys.argv[1:2]]
    try:
        make_app(named or COMMANDS)()
    except SystemExit as stop:
        # Typer turns a closed pipe into status 1. Only text that is printed last, such as help, meets one.
        if stop.code and not isinstance(stop.__context__, BrokenPipeError):
            raise
    finally:
        with output.ignoring_closed_pipe(sys.stdout):
            sys.stdout.flush()
    sys.exit(0)
