"""PyC's list of kernels, and its commands as argument lists that can start only nvcc or what nvcc built."""

import hashlib
import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from ..harness.checkout import Checkout, read_source
from ..harness.errors import OptionError, one_line

MANIFEST = "kernels/lab/manifests/kernels.json"
FOLDERS = ("kernels", "include")

_PROGRAM = "{build_dir}/{name}"
_NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)
_RELATIVE_PATH = r"\w[\w.-]*(?:/\w[\w.-]*)*"
# nvcc hands its arguments to a shell, and flags such as -ccbin, -Xcompiler and --run start other programs.
# So only these pass: none names a program, a file outside the checkout, or a character that a shell reads.
_NVCC_ARGUMENTS = re.compile(
    "(?: (?:{}))+".format(
        "|".join(
            (
                r"\{source\}",
                r"-o \{build_dir\}/\{name\}",
                r"-O[0-3]|-g|-G|-w|-lineinfo|--?use_fast_math|--expt-relaxed-constexpr",
                r"--(?:expt-)?extended-lambda|--?std[= ]c\+\+\d\d|--?maxrregcount[= ]\d+",
                r"--?(?:rdc|fmad|ftz|prec-div|prec-sqrt)[= ](?:true|false)|-Xptxas[= ](?:-v|-O[0-3])",
                r"--?(?:gencode|generate-code)[= ]arch=\w+,code=\w+|--?(?:arch|gpu-architecture)[= ]\w[\w-]*",
                rf"-[DU]\w+(?:=[\w.+-]*)?|-l\w+|-I ?{_RELATIVE_PATH}",
            )
        )
    ),
    re.ASCII,
)


class RefusedError(Exception):
    """A kernel's entry asks for something that a rerun does not do."""


@dataclass(frozen=True)
class Kernel:
    """One entry of the manifest."""

    name: str
    source: str
    tags: tuple[str, ...]
    compile_cmd: str
    run_cmd: str
    code_digest: str | None  # of the source file and both commands; None if the file is missing

    @property
    def architectures(self) -> list[str]:
        """The architectures that it is compiled for, such as `sm90`. Empty means any."""
        return sorted({f"sm{number}" for number in re.findall(r"\bsm_(\d+)", self.compile_cmd)})

    def compile_command(self, nvcc: str, build: Path) -> list[str]:
        """The nvcc command, to be run in the checkout."""
        if self.code_digest is None:
            raise RefusedError(f"its source {one_line(self.source)} is not a file of the repository")
        program, *arguments = _words(self.compile_cmd)
        if program != "{nvcc}":
            raise RefusedError(f"its compile_cmd starts {one_line(program)}, and only nvcc is allowed")
        # A word with a space in it could otherwise pass as two.
        line = "".join(f" {word.replace(' ', '␣')}" for word in arguments)
        if line and not _NVCC_ARGUMENTS.fullmatch(line):
            allowed = _NVCC_ARGUMENTS.match(line)
            word = line[line.rfind(" ", 0, allowed.end() + 1) if allowed else 0 :].split()[:1]
            raise RefusedError(
                f"its compile_cmd gives nvcc {one_line(''.join(word))!r}, which is not allowed"
            )
        if _PROGRAM not in arguments:  # nvcc would write a.out into the checkout
            raise RefusedError(f"its compile_cmd lacks -o {_PROGRAM}")
        paths = {"{source}": self.source, _PROGRAM: str(build / self.name)}
        return [nvcc, *(paths.get(word, word) for word in arguments)]

    def run_command(self, build: Path) -> list[str]:
        program, *arguments = _words(self.run_cmd)
        if program != _PROGRAM:
            raise RefusedError(f"its run_cmd starts {one_line(program)}, and only {_PROGRAM} is allowed")
        if odd := [word for word in arguments if not re.fullmatch(r"[\w.,=+-]+", word)]:
            raise RefusedError(f"its run_cmd has {one_line(odd[0])!r}, and only plain arguments are allowed")
        return [str(build / self.name), *arguments]


def read_kernels(checkout: Checkout) -> list[Kernel]:
    """The manifest's kernels. Raises `OptionError` if it is not one."""
    place = f"{MANIFEST} in {checkout.origin}"
    if not (checkout.folder / MANIFEST).is_file():
        raise OptionError("repo", f"there is no {place}; name PyC's repository, or a fork of it")
    try:
        entries = json.loads(read_source(checkout.folder / MANIFEST, checkout.origin))["kernels"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise OptionError("repo", f'{place} should be JSON with a list "kernels" ({error})') from error
    if not (isinstance(entries, list) and entries):
        raise OptionError("repo", f"{place} lists no kernels")
    kernels: dict[str, Kernel] = {}
    for number, entry in enumerate(entries, start=1):
        match entry:
            case {"name": str(name), "source": str(source)} if _NAME.fullmatch(name) and name not in kernels:
                commands = [str(entry.get(key) or "") for key in ("compile_cmd", "run_cmd")]
                tags = tuple(map(str, entry["tags"])) if isinstance(entry.get("tags"), list) else ()
                digest = _digest(checkout, source, commands)
                kernels[name] = Kernel(name, source, tags, commands[0], commands[1], digest)
            case _:
                problem = 'needs a "source", and a "name" of its own made of letters, digits, _ . and -'
                raise OptionError("repo", f"kernel {number} of {place} {problem}")
    return list(kernels.values())


def _digest(checkout: Checkout, source: str, commands: list[str]) -> str | None:
    path = checkout.folder / source
    if len(source) > 200 or not re.fullmatch(_RELATIVE_PATH, source, re.ASCII) or not path.is_file():
        return None
    text = read_source(path, checkout.origin).replace(b"\r\n", b"\n")
    return hashlib.sha256(json.dumps(commands).encode() + text).hexdigest()[:16]


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command) or ["nothing"]
    except ValueError as error:
        raise RefusedError(f"its command cannot be read: {error}") from error
