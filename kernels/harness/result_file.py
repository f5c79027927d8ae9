"""A campaign's result file: starting it, resuming it, and replacing it whole."""

import json
import os
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .errors import CampaignError, OptionError
from .workload import Document, Fact, FileFormat, Record

_UNWRITABLE = "name a file that can be written"


class ResultFile:
    """A document, and the file that holds its last saved state."""

    def __init__(
        self, path: Path, format: FileFormat, identity: Mapping[str, Fact], header: Mapping[str, Any]
    ) -> None:
        """Start a campaign in a new file, or load the campaign in an existing file."""
        self.path, self._format = path, format
        try:
            if path.exists() and not path.is_file():
                raise OptionError("out", f"{path} is not a regular file; {_UNWRITABLE}")
            self._saved = path.read_bytes() if path.exists() else b""
            if self._saved:
                self.document = self._parse(self._saved)
                return
            self.document = self._new({key: fact.value for key, fact in identity.items()} | dict(header))
            path.parent.mkdir(parents=True, exist_ok=True)
            self.save()
        except OSError as error:
            raise OptionError("out", f"{path}: {error.strerror}; {_UNWRITABLE}") from error

    @property
    def campaign(self) -> dict[str, Any]:
        campaign: dict[str, Any] = self.document["campaign"]
        return campaign

    @property
    def records(self) -> list[Record]:
        records: list[Record] = self.document[self._format.records]
        return records

    @property
    def complete(self) -> bool:
        return bool(self.campaign.get("complete"))

    def check_resumable(self, identity: Mapping[str, Fact]) -> None:
        """Raise `OptionError` unless the file holds this campaign, unfinished."""
        if self.complete:
            raise OptionError(
                "out", f"{self.path} holds a finished campaign; name another file, or delete it"
            )
        for key, fact in identity.items():
            if self.campaign.get(key) != fact.value:
                raise OptionError(
                    "out",
                    f"{self.path} holds an unfinished campaign with {fact.difference}; "
                    "resume it as it was started, or name another file",
                )

    def save(self) -> None:
        """Write the document, unless someone else has changed the file."""
        if self.path.exists() and self.path.read_bytes() != self._saved:
            raise CampaignError(f"another run is writing to {self.path}, so this one has stopped")
        content = encode(self.document, self._format)
        replace_file(self.path, content)
        self._saved = content

    def _new(self, fields: dict[str, Any]) -> Document:
        state: Record = {"started_at": now(), "finished_at": None, "complete": False, "failures": []}
        return {
            "format": self._format.name,
            "format_version": self._format.version,
            "campaign": {"id": uuid.uuid4().hex, **fields, **state},
            self._format.records: [],
        }

    def _parse(self, content: bytes) -> Document:
        try:
            document: Document = json.loads(content)
            if (
                (document["format"], document["format_version"]) == (self._format.name, self._format.version)
                and isinstance(document["campaign"], dict)
                and all(isinstance(record, dict) for record in document[self._format.records])
            ):
                return document
        except (ValueError, KeyError, TypeError, RecursionError):
            pass
        raise OptionError("out", f"{self.path} exists and is not a campaign's result file; name another file")


def encode(document: Document, format: FileFormat) -> bytes:
    """A document as the bytes of its file, with a line for each record."""
    dump = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
    head = dump({key: value for key, value in document.items() if key != format.records})
    records = ",\n".join(map(dump, document[format.records]))
    return f'{head[:-1]},\n"{format.records}":[\n{records}\n]}}\n'.encode()


def replace_file(path: Path, content: bytes) -> None:
    """Replace a file whole, so that an interruption leaves the last good version."""
    target = path.resolve()  # a link stays a link
    aside = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with aside.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        aside.replace(target)
    finally:
        aside.unlink(missing_ok=True)


def now() -> str:
    """The time, as a result file spells it."""
    return datetime.now(UTC).isoformat(timespec="seconds")
