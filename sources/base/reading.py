"""Decoding files and parsing them as JSON or JSON Lines, within stated limits."""

import codecs
import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from ...warehouse.errors import InputError

MAX_BYTES = 512 * 2**20
MAX_DEPTH = 100
HEAD_BYTES = 2**20

_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_NOT_ASCII = bytes(range(128, 256))
_STREAMED_BYTES = 2**20


class UnreadableError(ValueError):
    """The message says what is wrong and where; the caller adds which file."""


class NotJsonError(UnreadableError):
    """The file is not JSON at all, as opposed to broken JSON."""


class FileError(InputError):
    """One file cannot be used. If it was found in a folder, the others are still imported."""

    def __init__(self, path: Path, cause: str | Exception, skip: bool = False) -> None:
        self.reason = str(getattr(cause, "strerror", cause))
        self.skip = skip
        """The file is not broken, so in a folder it is passed over and is no failure."""
        super().__init__(f"{path} cannot be read: {self.reason}.")


class Repeated:
    """The value of a key that a JSON object has twice, since neither of the two can be trusted."""


REPEATED = Repeated()


def too_large() -> UnreadableError:
    return UnreadableError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB, once unpacked. Split it")


def read_file(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise too_large()
    with path.open("rb") as file:
        # A pipe or a device has no size to check beforehand.
        content = file.read() if path.is_file() else file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise too_large()
    return content


def utf8(content: bytes) -> bytes:
    """Undo compression, UTF-16 or UTF-32, and a byte-order mark."""
    return _decoded(_unpacked(content))


def table_text(content: bytes) -> str:
    """The text of a CSV file. Bytes that are not UTF-8 are cp1252, as Excel on Windows saves them."""
    return utf8(content).decode(errors="kernelhouse.cp1252")


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("kernelhouse.cp1252", _as_cp1252)


def parse(text: bytes) -> Any:
    """JSON as people's scripts write it: `NaN` and `Infinity` are floats, a repeated key is `REPEATED`."""
    if text.count(b"[") + text.count(b"{") > MAX_DEPTH:
        brackets = _STRING.sub(b"", text).translate(None, _NOT_BRACKETS)
        if any(depth > MAX_DEPTH for depth in accumulate(1 if b in b"[{" else -1 for b in brackets)):
            raise UnreadableError(f"it nests deeper than the limit of {MAX_DEPTH} levels")
    try:
        return json.loads(text.decode(), object_pairs_hook=_object)
    except UnicodeDecodeError as error:
        line = text.count(b"\n", 0, error.start) + 1
        raise UnreadableError(f"line {line} is not UTF-8 text. Save it as UTF-8") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if b"\n" in text else f"column {error.colno}"
        cut_off = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        remedy = "It looks cut off: copy or write it again" if cut_off else "Correct it there"
        raise UnreadableError(f"it is not valid JSON at {place} ({error.msg}). {remedy}") from None
    except ValueError:
        raise UnreadableError("it holds an integer of thousands of digits") from None


def parse_file(content: bytes) -> Any:
    """`parse`, for a file that may be compressed or not in UTF-8."""
    return parse(utf8(content))


def parse_reply(text: bytes) -> Any:
    """JSON from a server. It is nearly always strict, so try the much faster orjson first."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return parse_file(text)


def lines(content: bytes) -> Iterator[tuple[int, bytes]]:
    """The numbered lines of a JSON Lines file, without the blank ones."""
    return _lines(utf8(content))


def records(content: bytes, wanted: bytes = b"") -> Iterator[tuple[str, Callable[[], Any]]]:
    """The place of each record of JSON Lines, and how to parse it. Only one is parsed at a time.

    A JSON array of records, or one pretty-printed record, is accepted too, and is parsed whole.
    `wanted` skips the lines that lack this lower-case text. Library readers of JSON Lines stop at a bad
    line, or drop it without its number.
    """
    text = utf8(content)
    if _first_record(text) is None:
        if wanted and wanted not in text.lower():
            return
        with suppress(UnreadableError):
            items = whole if isinstance(whole := parse(text), list) else [whole]
            yield from ((f"record {n + 1}", partial(items.__getitem__, n)) for n in range(len(items)))
            return
    for number, line in _lines(text):
        if not wanted or wanted in line.lower():
            yield f"line {number}", partial(parse, line)


def streamed_records(stream: BinaryIO, wanted: bytes = b"") -> Iterator[tuple[str, Callable[[], Any]]]:
    """`records` of a stream. Plain JSON Lines, which is how large files come, are never held whole."""
    with stream:
        start = stream.read(_STREAMED_BYTES)
        if len(start) < _STREAMED_BYTES or not start.startswith(b'{"') or _first_record(start) is None:
            yield from records(start + stream.read(), wanted)
            return
        for number, physical_line in enumerate(chain(io.BytesIO(start + stream.readline()), stream), 1):
            if wanted and wanted not in physical_line.lower():
                continue
            for offset, line in _lines(physical_line):
                yield f"line {number + offset - 1}", partial(parse, line)


def or_error(read: Callable[[Any], Any], row: Any) -> Any:
    """`read(row)`, or the ValueError that it raised, so that the row can be rejected later."""
    try:
        return read(row)
    except ValueError as error:
        return error


def tidy(value: Any) -> Any:
    """One spelling for a label that is compared: composed accents, single spaces, and None if blank."""
    return (
        (" ".join(unicodedata.normalize("NFC", value).split()) or None) if isinstance(value, str) else value
    )


class Document:
    """A file to import or check. Only its first `HEAD_BYTES` are parsed, to choose its format."""

    def __init__(self, path: Path, content: bytes, root: Path | None = None) -> None:
        self.path, self.content = path, content
        self.root = root
        """The folder that the user named, if the file was found in one."""
        self.start = b""
        """The start of its text, as UTF-8."""
        self.start_is_whole = True
        self.head: Any = None
        """Its JSON value or, for JSON Lines, its first readable record. None if it is not JSON."""
        self.head_is_partial = False
        """True if `head` holds only the start of a large JSON value."""
        self.json_error: UnreadableError | None = None
        """Why it has no `head`."""
        self._read_head(HEAD_BYTES)

    def has(self, *keys: str) -> bool:
        return isinstance(self.head, dict) and all(key in self.head for key in keys)

    def read_past_head(self) -> Any:
        """Parse all of a large JSON value into `head`, and return that."""
        if self.head_is_partial:
            self._read_head(MAX_BYTES)
        return self.head

    def _read_head(self, limit: int) -> None:
        self.head, self.head_is_partial = None, False
        try:
            unpacked = _unpacked(self.content, keep=limit + 1)
            is_whole = len(unpacked) <= limit
            start = _decoded(unpacked[:limit], is_whole)
            # The limit may fall inside a character.
            self.start, self.start_is_whole = start if is_whole else start.rstrip(_NOT_ASCII), is_whole
            text = self.start.strip()
            if not text.startswith((b"{", b"[")) and (text or is_whole):
                raise NotJsonError(
                    f"it is not JSON, as it starts with {text[:12]!a}" if text else "it is empty"
                )
            if (record := _first_record(text)) is not None:
                self.head = record
            elif is_whole:
                self.head = parse(text)
            else:
                self.head, self.head_is_partial = _parse_start(text), True
        except UnreadableError as error:
            self.json_error = error


def _first_record(text: bytes) -> dict[str, Any] | None:
    """The first readable record, if `text` is JSON Lines of more than one."""
    first = [line for _, line in islice(_lines(text), 3)]
    if len(first) > 1 and not first[0].startswith(b"[") and all(line.startswith(b"{") for line in first[1:]):
        for line in first:
            with suppress(UnreadableError):
                if isinstance(value := parse(line), dict):
                    return value
    return None


def _parse_start(text: bytes) -> Any:
    """As much as can be read of JSON that was cut short."""
    from pydantic_core import from_json

    try:
        return from_json(text, allow_partial=True)
    except ValueError:
        return None


def _lines(text: bytes) -> Iterator[tuple[int, bytes]]:
    number, counted = 1, 0
    for match in re.finditer(rb"\S[^\r\n]*", text):
        gap = text[counted : match.start()]
        number += gap.count(b"\n") or gap.count(b"\r")
        counted = match.end()
        yield number, match[0].removeprefix(codecs.BOM_UTF8)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        result.clear()
        for key, value in pairs:
            result[key] = REPEATED if key in result else value
    return result


def _decoded(content: bytes, is_whole: bool = True) -> bytes:
    # UTF-8 is checked later, record by record, so that one bad byte rejects only its line.
    if not (encoding := json.detect_encoding(content)).startswith("utf-8"):
        try:
            content = codecs.getincrementaldecoder(encoding)().decode(content, final=is_whole).encode()
        except UnicodeError:
            raise UnreadableError(
                f"it starts as {encoding.upper()}, but is cut off or is something else. Save it as UTF-8"
            ) from None
    return content.removeprefix(codecs.BOM_UTF8)


def _unpacked(content: bytes, keep: int | None = None) -> bytes:
    """Undo gzip, Zstandard, bzip2 or xz. All of it is checked, even if only `keep` bytes are wanted."""
    from xopen import xopen

    packed, unpacked, size = io.BytesIO(content), io.BytesIO(), 0
    try:
        with xopen(packed, "rb", threads=0) as stream:
            if stream is packed:
                return content
            while size <= MAX_BYTES and (chunk := stream.read(2**22)):
                if keep is None or size < keep:
                    unpacked.write(chunk)
                size += len(chunk)
    except MemoryError:
        raise
    except Exception as error:  # Each codec has errors of its own.
        raise UnreadableError(f"its compression is damaged or cut off ({error}). Copy it again") from None
    if size > MAX_BYTES:
        raise too_large()
    return unpacked.getvalue()
