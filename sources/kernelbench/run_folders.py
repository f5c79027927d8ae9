"""What a folder of KernelBench runs says about them: each one's level and model, and their host."""

import re
from dataclasses import dataclass
from pathlib import Path

from ...warehouse.errors import InputError
from ..base.reading import UnreadableError, read_file, utf8

CONFIG = "generation_config.yaml"

# Not `L4`, which is also a GPU. A second digit, as in `level1-3`, makes it a range.
_LEVEL = re.compile(
    r"(?:(?:(?<![a-z])|(?<=[a-z])(?-i:(?=L)))(?:level|lvl)[ _-]?(\d{1,2})|(?<![a-z\d])l([1-3]))"
    r"(?![a-z\d]|\.\d)([ _+,&-]+[1-4](?![a-z\d.]))?",
    re.IGNORECASE | re.ASCII,
)
_BASELINES = "baseline_time_torch*.json*"
EVALUATIONS = "eval_results*.json*"


@dataclass(frozen=True)
class RunFolder:
    """A folder that holds one model's evaluation on one level."""

    level: int
    evidence: str
    """Where the level was read, in words."""
    name: str
    model: str | None
    """The model in the configuration, if the folder's name does not give it."""
    parent: Path
    """The folder that holds this run beside those of other models and levels."""


def read(folder: Path) -> RunFolder | None:
    """None if neither its configuration nor its name gives one level."""
    folder = folder.resolve()
    config, own, outer = configuration(folder), _levels(folder.name), _levels(folder.parent.name)
    if re.fullmatch(r"[1-9][0-9]{0,2}", config.get("level", "")):
        level, evidence = int(config["level"]), CONFIG
        if own and own != {level}:
            evidence += ", though the folder's name says otherwise"
    elif len(own) == 1:
        level, evidence = min(own), "the folder's name"
    elif not own and _is_only_a_level(folder.parent.name):
        level, evidence = min(outer), f"the name of the folder {folder.parent.name}"
    else:
        return None
    name = folder.parent.name if _is_only_a_level(folder.name) else folder.name
    nested = _is_only_a_level(folder.parent.name) or model_of(name) == folder.parent.name
    model = None if own or nested else config.get("model_name")
    return RunFolder(level, evidence, name, model, folder.parent.parent if nested else folder.parent)


def require(path: Path) -> RunFolder:
    """The run folder that holds the evaluation file `path`."""
    if (run := read(path.parent)) is None:
        raise InputError(
            f"{path} does not say which level it evaluates, nor does a {CONFIG} beside it or its folder's "
            "name. Add --level, such as --level 1."
        )
    return run


def model_of(name: str) -> str:
    """A name without its level: `gpt_level1_cot` is `gpt_cot`."""
    if len(_levels(name)) != 1:
        return name
    before, *_, after = _LEVEL.split(name)
    return (before.rstrip(" _.-") + after).strip(" _.-") or name


def host_folder(run: RunFolder, root: Path) -> Path:
    """The folder whose name is a run's default host. Its baseline and the other runs must get the same.

    That is the nearest folder above it that holds baselines, else the only folder of baselines beside it,
    else the folder that holds the runs.
    """
    root = root.resolve()
    start = run.parent if run.parent.is_relative_to(root) else root
    above = [folder for folder in (start, *start.parents) if folder.is_relative_to(root)]
    for folder in above:
        if any(folder.glob(_BASELINES)):
            return folder
    found = {path.parent for depth in (1, 2, 3) for path in start.glob("[!.]*/" * depth + _BASELINES)}
    beside = [folder for folder in found if not any(folder.glob(EVALUATIONS))]
    return beside[0] if len(beside) == 1 else start


def configuration(folder: Path) -> dict[str, str]:
    """The top-level scalars of the folder's configuration. Safe YAML loaders refuse its Python tags."""
    try:
        text = (
            utf8(read_file(folder / CONFIG)).decode(errors="replace") if (folder / CONFIG).is_file() else ""
        )
    except (OSError, UnreadableError):
        return {}
    pairs = re.findall(r"^(level|model_name|precision) *:([^#\r\n]{1,200})", text, re.MULTILINE)
    values = {key: value.strip().strip("'\"") for key, value in pairs}
    return {key: value for key, value in values.items() if value not in ("", "null", "~", "None")}


def _levels(name: str) -> set[int]:
    found = _LEVEL.findall(name)
    return {int(number) for groups in found for text in groups for number in re.findall(r"\d+", text)} - {0}


def _is_only_a_level(name: str) -> bool:
    return bool(_LEVEL.fullmatch(name)) and len(_levels(name)) == 1
