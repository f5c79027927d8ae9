"""Choosing a file's format, for both `import` and `check`. It imports nothing slow, as `check` must not."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ...warehouse.errors import InputError
from .reading import Document, FileError, NotJsonError

UNKNOWN_FORMAT = "of no known format"
_OTHER_TABLES = "For another table of timings, add --time-column; for Triton's CSV, --as triton."


@dataclass(frozen=True, kw_only=True)
class Sniffer:
    """A format's name, and how to recognize its files."""

    id: str
    """What snapshots store and `--as` takes. It never changes."""
    title: str
    sniff: Callable[[Document], bool]
    """True if the file is in this format. Call it through `claims`."""
    is_asked_for: Callable[[Document, Mapping[str, Any]], bool] = lambda *_: False
    """True if the options choose this format, whatever `sniff` says. `--as` is the option `format`."""
    is_generic: bool = False
    """True if it gives way to any other format that claims the file."""

    def claims(self, document: Document) -> bool:
        """`sniff`, with any exception counted as no."""
        try:
            return bool(self.sniff(document))
        except Exception:
            return False


AnyFormat = TypeVar("AnyFormat", bound=Sniffer)


def choose(document: Document, formats: Mapping[str, AnyFormat], options: Mapping[str, Any]) -> AnyFormat:
    """The format that `--as` names, or else the only one that matches. Raises `InputError` if none does."""
    path, given = document.path, options.get("format")
    if given is not None and given not in formats:
        raise with_formats(f"--as {given} is not a format that this command reads.", formats)
    # `--as` does not rescue broken JSON, nor a file in a folder that no format recognizes.
    if given and not document.root and isinstance(document.json_error, NotJsonError | None):
        return formats[given]
    found = matching(document, formats, options)
    if len(found) == 1 or (found and given):
        return formats[given] if given else found[0]
    if found:
        choices = " or ".join(f"--as {format.id}" for format in found)
        raise FileError(path, f"it fits more than one format. Say which it is with {choices}", skip=True)
    error = document.json_error
    # In a folder, a log or a model's weights beside the results is no failure. A broken JSON file is.
    if document.root and not (error and ".json" in path.name.lower()):
        raise FileError(path, UNKNOWN_FORMAT, skip=True)
    if error and (document.root or not isinstance(error, NotJsonError)):
        raise FileError(path, error)
    if column := options.get("time_column"):
        raise InputError(f"{path} has no column {column}. Check --time-column.")
    why = f": {error}" if error else ""
    raise with_formats(f"{path} is {UNKNOWN_FORMAT}{why}. {_OTHER_TABLES}", formats)


def matching(
    document: Document, formats: Mapping[str, AnyFormat], options: Mapping[str, Any]
) -> list[AnyFormat]:
    """The formats that the options ask for, or else those that claim the file."""
    found = [format for format in formats.values() if format.is_asked_for(document, options)]
    found = found or [format for format in formats.values() if format.claims(document)]
    if not found and document.head_is_partial:
        document.read_past_head()
        return matching(document, formats, options)
    return [format for format in found if not format.is_generic] or found


def with_formats(problem: str, formats: Mapping[str, Sniffer]) -> InputError:
    lines = [f"{format.id}: {format.title}" for format in formats.values()]
    return InputError("\n  ".join([f"{problem} The formats are:", *lines]))
