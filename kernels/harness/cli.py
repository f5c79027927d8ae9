"""A workload's command line, made from its options class."""

import inspect
import json
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any

from .campaign import start
from .errors import CampaignError, Interrupted, OptionError
from .options import Option, WorkloadOptions

_METAVARS: dict[type, str] = {int: "N", float: "X", Path: "PATH"}


class Parser(ArgumentParser):
    """The flags of a workload, with `--out` and `--format`. `parse_args` adds its `.options`."""

    def __init__(self, prog: str, options: type[WorkloadOptions]) -> None:
        self._options, declared = options, options.declared().values()
        positionals = "".join(f" {option.flag}" for option in declared if option.positional)
        super().__init__(
            prog,
            usage=f"%(prog)s{positionals} [option ...]",
            description=inspect.getdoc(options),
            epilog=options.epilog,
            formatter_class=RawDescriptionHelpFormatter,
        )
        add_flags(self, options)
        self.add_argument(
            "--out",
            type=Path,
            metavar="FILE",
            help="The result file. An unfinished one is resumed. Default: only in the archive, or on a bare "
            f"machine {options.workload}-HOST-TIME.json.",
        )
        self.add_argument("--format", choices=("table", "json"), default="table", help="How to print it.")

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        parsed = self.parse_intermixed_args(args, namespace)
        try:
            parsed.options = self._options.parse({n: getattr(parsed, n) for n in self._options.declared()})
        except OptionError as error:
            self.error(f"argument {naming_the_flag(error, self._options)}")
        return parsed


def add_flags(parser: ArgumentParser, options: type[WorkloadOptions]) -> None:
    """Add a flag for each option. Values stay text, and one that is not given is None."""
    for name, option in options.declared().items():
        text = _help(option).replace("%", "%%")
        if option.positional:
            parser.add_argument(name, nargs="*" if option.many else "?", metavar=option.flag, help=text)
        elif option.kind is bool:
            const = not option.default
            parser.add_argument(option.flag, dest=name, action="store_const", const=const, help=text)
        else:
            action = "append" if option.many else "store"
            parser.add_argument(option.flag, action=action, metavar=_metavar(option), help=text)


def _help(option: Option) -> str:
    if option.default is True:
        return f"Do not {option.help[:1].lower()}{option.help[1:]}"
    return f"{option.help} Default: {option.default}." if option.default else option.help


def _metavar(option: Option) -> str | None:
    if option.many and option.kind is not Path:
        return "LIST"
    return f"{{{','.join(option.choices)}}}" if option.choices else _METAVARS.get(option.kind)


def naming_the_flag(error: OptionError, options: type[WorkloadOptions]) -> str:
    """The error's message, with the option spelled as on the command line."""
    option = options.declared().get(error.option)
    return f"{option.flag if option else f'--{error.option}'}: {error.problem}"


def main(parser: Parser, argv: list[str]) -> int:
    """Parse `argv`, run it and print its summary. Returns the exit status."""
    try:
        args = parser.parse_args(argv)
    except SystemExit as stop:
        return 2 if stop.code else 0
    try:
        result = start(args.options, out=args.out)
    except OptionError as error:
        return _end(2, f"error: {naming_the_flag(error, type(args.options))}")
    except CampaignError as error:
        return _end(1, f"error: {error}")
    except KeyboardInterrupt as stop:
        saved = isinstance(stop, Interrupted) and stop.path
        return _end(130, f"Interrupted. {_how_to_resume(saved) if saved else 'Nothing was timed.'}")
    answer = result.document if result.rows is None else result.rows
    print(json.dumps(answer, indent=2) if args.format == "json" else result.summary, flush=True)
    ending = f"Wrote {result.path}" if result.complete else f"Unfinished. {_how_to_resume(result.path)}"
    return _end(1 if result.failures else result.exit_status, ending)


def _end(status: int, message: str) -> int:
    print(message, file=sys.stderr)
    return status


def _how_to_resume(path: Path) -> str:
    return f"Run the same command with --out {path} to do what is left."
