"""What the workloads' command lines share: common flags, and running with an exit status."""

import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from dataclasses import fields
from pathlib import Path
from typing import Any

from .campaign import start
from .checkout import RerunOptions
from .errors import CampaignError, Interrupted, OptionError
from .options import WorkloadOptions


class Parser(ArgumentParser):
    """Flags named after the fields of an options class. `parse_args` builds that in `.options`."""

    def __init__(self, prog: str, options: type[WorkloadOptions], **texts: Any) -> None:
        super().__init__(prog, formatter_class=RawDescriptionHelpFormatter, **texts)
        self._options = options

    def add_host_and_out(self) -> None:
        self.add_argument(
            "--host", metavar="LABEL", help="this machine's name in the results (default: its host name)"
        )
        self.add_argument(
            "--out",
            type=Path,
            metavar="FILE",
            help="the result file; an unfinished one is resumed (default: only in the archive, or on a bare "
            f"machine {self._options.workload}-HOST-TIME.json)",
        )

    def add_repository(self, upstream: str, unit: str) -> None:
        """The flags of `RerunOptions`."""
        add, setting = self.add_argument, f"KERNELHOUSE_{self._options.workload.upper()}_REPO"
        add("--repo", help=f"a git address, a clone or a plain folder (default: {setting}, or {upstream})")
        add("--revision", help="a branch, tag or commit (default: a folder's files as they are, or HEAD)")
        add("--timeout", metavar="SECONDS", help=f"for one {unit} (default: {RerunOptions.timeout})")
        add(
            "--no-sandbox",
            dest="sandbox",
            action="store_false",
            help="run the code unconfined, with your files and the network in its reach",
        )

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        parsed = super().parse_args(args, namespace)
        try:
            parsed.options = self._options.parse(
                {f.name: getattr(parsed, f.name) for f in fields(self._options)}
            )
        except OptionError as error:
            self.error(f"argument {error.flag}: {error.problem}")
        return parsed


def main(parser: Parser, argv: list[str]) -> int:
    """Parse `argv`, run it and print its summary. Returns the exit status."""
    try:
        args = parser.parse_args(argv)
    except SystemExit as stop:
        return 2 if stop.code else 0
    try:
        result = start(args.options, out=args.out)
    except OptionError as error:
        print(f"error: {error.flag}: {error.problem}", file=sys.stderr)
        return 2
    except CampaignError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except Interrupted as interrupt:
        print(f"Interrupted. {_how_to_resume(interrupt.path)}", file=sys.stderr)
        return 130
    except KeyboardInterrupt:
        print("Interrupted before anything was timed.", file=sys.stderr)
        return 130
    print(result.summary, flush=True)
    ending = f"Wrote {result.path}" if result.complete else f"Unfinished. {_how_to_resume(result.path)}"
    print(ending, file=sys.stderr)
    return 1 if result.failures else 0


def _how_to_resume(path: Path) -> str:
    return f"Run the same command with --out {path} to do what is left."
