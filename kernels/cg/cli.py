"""The command line of the CG harness."""

import platform
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from . import summary
from .campaign import open_campaign, run_campaign
from .candidates import ENTRIES
from .cases import CASES, SUITES
from .method import InputError
from .plan import plan
from .presets import PRESETS, Grid
from .problems import SEED

T = TypeVar("T")

MAX_THREADS = 1024
_GRID_OPTIONS = (
    "preconditioners",
    "algorithms",
    "scopes",
    "threads",
    "maxiter",
    "warmups",
    "rounds",
    "repetitions",
)
_SUITE_LABELS = {s.label.format(device=device): name for name, s in SUITES.items() for device in ENTRIES}

_EXAMPLES = """\
examples:
  %(prog)s --preset quick
  %(prog)s --preset targets --device cuda --host h100 --out h100.json
  %(prog)s --case dense-2048 --threads 1,2 --scope prepared,api
  %(prog)s --matrix stiffness.mtx.gz --preconditioner none,jacobi

exit status: 0 done; 1 a candidate or a worker failed; 2 bad usage or an unreadable input"""


def parser(prog: str) -> ArgumentParser:
    """The options of `run`."""
    presets = "\n".join(f"  {name:<8} {preset.summary}" for name, preset in PRESETS.items())
    result = ArgumentParser(
        prog,
        usage="%(prog)s [--preset NAME] [--device cpu|cuda] [--out FILE] [option ...]",
        description="Time conjugate-gradient solvers against each other, and write the samples to a file.",
        epilog=f"presets:\n{presets}\n\n{_EXAMPLES}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    add = result.add_argument
    add(
        "--preset", choices=PRESETS, default="default", metavar="NAME", help="listed below (default: default)"
    )
    add("--device", choices=ENTRIES, default="cpu", help="where the solvers run (default: cpu)")
    add("--host", metavar="LABEL", help="this machine's name in the results (default: its host name)")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help="the result file (default: cg-HOST-TIME.json); an unfinished one is resumed",
    )

    add = result.add_argument_group(
        "what to time", "Each overrides the preset. A LIST is comma-separated."
    ).add_argument

    def add_list(flag: str, dest: str, item: Callable[[str], object], text: str) -> None:
        add(flag, dest=dest, type=_list_of(item), action="extend", metavar="LIST", help=text)

    add_list("--suite", "suites", lambda s: _one_of(SUITES)(_SUITE_LABELS.get(s, s)), ", ".join(SUITES))
    add_list("--case", "cases", _one_of(CASES), "fixtures by name, such as dense-1024 or poisson-64")
    add(
        "--matrix",
        dest="matrices",
        type=Path,
        action="append",
        metavar="FILE",
        help="a symmetric positive definite Matrix Market file, plain or gzipped; may be repeated",
    )
    candidates = "; ".join(f"on {device}: {', '.join(names)}" for device, names in ENTRIES.items())
    add_list("--candidates", "candidates", str, candidates)
    add_list("--preconditioner", "preconditioners", _one_of(("none", "jacobi")), "none, jacobi")
    add_list("--algorithm", "algorithms", _one_of(("standard", "explicit")), "standard, explicit")
    add_list("--scope", "scopes", _one_of(("prepared", "api", "session")), "prepared, api, session (CUDA)")
    add_list("--threads", "threads", _integer(1, MAX_THREADS), "CPU threads, such as 1,2")
    add("--maxiter", type=_integer(1, 10**9), metavar="N", help=f"the most updates (default: {Grid.maxiter})")

    add = result.add_argument_group("sampling").add_argument
    add("--rounds", type=_integer(1), metavar="N", help="timed rounds, rounded up to whole Williams cycles")
    add("--warmups", type=_integer(0), metavar="N", help="untimed rounds before those")
    add("--repetitions", type=_integer(1), metavar="N", help="solves in one sample")
    add("--seed", type=_integer(0), default=SEED, metavar="N", help="of the problems (default: %(default)s)")
    return result


def run(args: Namespace, *, announce: bool = True) -> tuple[int, Path | None]:
    """Runs a campaign and prints its table. Returns the exit status, and the result file if any.

    A caller that will move the file elsewhere turns off `announce`.
    """
    host = args.host or platform.node() or "unnamed"
    path: Path = args.out or _default_path(host)
    try:
        candidates = list(dict.fromkeys(args.candidates or ()))
        configurations = plan(_grids(args), args.device, args.seed, args.matrices or (), candidates)
        document = open_campaign(path, configurations, host, args.preset)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2, None

    if document["workers"]:
        print(f"Resuming {path} after {len(document['workers'])} finished workers", file=sys.stderr)
    resume = f"Run the same command with --out {path} to do what is left."
    try:
        run_campaign(path, document, configurations)
    except KeyboardInterrupt:
        print(f"Interrupted. {resume}", file=sys.stderr)
        return 130, path
    except (OSError, InputError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1, path
    print(summary.render(document), flush=True)
    if not document["campaign"]["complete"]:
        print(f"Unfinished. {resume}", file=sys.stderr)
    elif announce:
        print(f"Wrote {path}", file=sys.stderr)
    return (1 if summary.failures(document) else 0), path


def main(
    argv: list[str] | None = None, prog: str = "python -m kernelhouse.kernels", *, announce: bool = True
) -> int:
    """Parses `argv` and runs it. Returns the exit status."""
    try:
        args = parser(prog).parse_args(argv)
    except SystemExit as stop:
        return 2 if stop.code else 0
    return run(args, announce=announce)[0]


def _grids(args: Namespace) -> list[Grid]:
    """The preset's grids, with the user's choices laid over them."""
    chosen: dict[str, Any] = {
        name: value for name in _GRID_OPTIONS if (value := getattr(args, name)) is not None
    }
    if args.suites:
        members = {case.name for suite in args.suites for case in SUITES[suite].cases}
        if stray := [case for case in args.cases or () if case not in members]:
            raise InputError(
                f"--case {stray[0]} is not in --suite {','.join(args.suites)}; leave --suite out"
            )
    if args.suites or args.cases or args.matrices:
        chosen |= {"suites": args.suites or (SUITES if args.cases else ()), "cases": args.cases or ()}
    chosen = {name: value if isinstance(value, int) else tuple(value) for name, value in chosen.items()}
    return [replace(grid, **chosen) for grid in PRESETS[args.preset].grids(args.device)]


def _default_path(host: str) -> Path:
    label = re.sub(r"[^\w.-]+", "-", host)
    return Path(f"cg-{label}-{datetime.now(UTC):%Y%m%d-%H%M%S}.json")


def _list_of(item: Callable[[str], T]) -> Callable[[str], list[T]]:
    return lambda text: [item(part.strip()) for part in text.split(",")]


def _one_of(choices: Collection[str]) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text in choices:
            return text
        hint = "".join(f" (did you mean {near}?)" for near in get_close_matches(text, choices, n=1))
        raise ArgumentTypeError(f"unknown value {text!r}{hint}; choose from {', '.join(choices)}")

    return parse


def _integer(least: int, most: int = sys.maxsize) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if text.isdecimal() and least <= int(text) <= most:
            return int(text)
        bounds = f"of at least {least}" if most == sys.maxsize else f"from {least} to {most}"
        raise ArgumentTypeError(f"expected a whole number {bounds}, not {text!r}")

    return parse
