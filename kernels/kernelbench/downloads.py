"""Level 4's models. Confined code has no network, so it reads them from the user's Hugging Face cache."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..harness.errors import OptionError
from .problems import Problem

_MODEL = re.compile(rb"""^model_name *= *["'](\w[\w.-]*(?:/\w[\w.-]*)?)["']""", re.MULTILINE)


def cached_models(problems: Iterable[Problem]) -> tuple[list[Path], dict[str, str]]:
    """The files of the models that these problems name, and the variables that point Transformers to them.

    The rest of the cache, and the token beside it, stay closed. Raises `OptionError` if a model is missing.
    """
    texts = (problem.text for problem in problems if b"from_pretrained" in problem.text)
    names = sorted({name.decode() for text in texts for name in _MODEL.findall(text)})
    cache = _cache()
    folders = {name: cache / f"models--{name.replace('/', '--')}" for name in names}
    if missing := [name for name, folder in folders.items() if not any(folder.glob("snapshots/*/*"))]:
        commands = "; ".join(f"hf download {name}" for name in missing)
        raise OptionError("problem", f"confined code cannot download its model, so first run: {commands}")
    # A snapshot's files are links, which may lead out of its model's folder.
    files = [path for folder in folders.values() for path in folder.glob("snapshots/*/*") if path.is_file()]
    return [*folders.values(), *files], {"HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "1"} if names else {}


def _cache() -> Path:
    """Where `huggingface_hub` keeps models."""
    home = os.environ.get("HF_HOME") or f"{os.environ.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    folder = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or f"{home}/hub"
    return Path(os.path.expanduser(folder)).absolute()  # noqa: PTH111  (`Path.expanduser` can raise)
