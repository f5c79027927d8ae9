"""The list of sources, with their formats and settings. To add one, write its module and list it here."""

from pathlib import Path
from typing import Any

from ..warehouse.errors import InputError, KernelhouseError
from ..warehouse.model.sink import EVERY_ENDPOINT, Sink
from ..warehouse.model.snapshots import Snapshot
from . import aiconfigurator, cg, flashinfer, kernelbench, kernelindex, pyc, reruns, sol
from .base.reading import Document
from .base.rows import why
from .base.settings import REQUEST_INTERVAL, REQUEST_TIMEOUT, Setting, Settings
from .base.source import Format, Normalize
from .timings import source as timings

_DIRECT = (
    sol.SOURCE,
    flashinfer.SOURCE,
    kernelbench.SOURCE,
    pyc.SOURCE,
    cg.BASELINE,
    cg.LOCAL,
    reruns.KERNELBENCH,
    reruns.PYC,
    reruns.EVALUATIONS,
    timings.SOURCE,
    aiconfigurator.SOURCE,
)
_FAMILY_NAMES = frozenset(family.name for source in _DIRECT for family in source.families)

SOURCES = {source.name: source for source in (*_DIRECT, kernelindex.source(_FAMILY_NAMES))}
PUBLISHERS = tuple(source.publisher for source in SOURCES.values())
FORMATS = {format.id: format for source in SOURCES.values() for format in source.formats}
SOURCE_OF_FORMAT = {format.id: source for source in SOURCES.values() for format in source.formats}
SETTINGS: tuple[Setting[Any], ...] = (
    *dict.fromkeys(setting for source in SOURCES.values() for setting in source.settings),
    REQUEST_INTERVAL,
    REQUEST_TIMEOUT,
)


def load_settings(**overrides: Any) -> Settings:
    """The environment's settings, with those of `overrides` that are not None. A bad one is refused now."""
    if unknown := overrides.keys() - {setting.name for setting in SETTINGS}:
        raise InputError(f"There is no setting {min(unknown)!r}. `kernelhouse doctor --help` lists them.")
    settings = Settings(overrides)
    for setting in SETTINGS:
        settings[setting]
    return settings


def format_of(snapshot: Snapshot) -> Format | None:
    """The format of an archived file. None for a fetch, and for a format that this version lacks."""
    formats = _possible_formats(snapshot)
    if len(formats) > 1:
        entry = snapshot.entries[0]
        document = Document(Path(entry.url), snapshot.read(entry))
        return next((format for format in formats[:-1] if format.claims(document)), formats[-1])
    return formats[0] if formats else None


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    """Read any snapshot. Bad input becomes a reject; on any other error staging leaves the part out."""
    read = _reader(snapshot)
    try:
        read(snapshot, sink)
    except ValueError as error:
        sink.endpoint = EVERY_ENDPOINT
        sink.reject(snapshot.entries[0].url, why(error))


def _possible_formats(snapshot: Snapshot) -> list[Format]:
    """The format that the file was archived under, last, after any whose `takes_over` names that one."""
    stored = snapshot.options.get("format")
    own = [format for format in FORMATS.values() if stored == format.id or stored in format.aliases]
    return [format for format in FORMATS.values() if own and stored in format.takes_over] + own


def _reader(snapshot: Snapshot) -> Normalize:
    if "format" in snapshot.options:
        if format := format_of(snapshot):
            return format.normalize
        lacking = f"in the format {snapshot.options['format']!r}"
    elif snapshot.source in SOURCES and (read := SOURCES[snapshot.source].normalize):
        return read
    else:
        lacking = f"of the source {snapshot.source!r}"
    raise KernelhouseError(
        f"Snapshot {snapshot.id} is {lacking}, which this version lacks. "
        f"Install the version that has it, or run `kernelhouse withdraw {snapshot.id}`."
    )
