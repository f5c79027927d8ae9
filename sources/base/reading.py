"""Bytes to JSON, however people and their tools saved them, within stated limits."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import orjson
import zstandard

MAX_BYTES = 512 * 2**20
MAX_DEPTH = 100

_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class UnreadableError(ValueError):
    """The message says what is wrong and where; the caller adds which file."""


class NotJsonError(UnreadableError):
    """It is not broken JSON, but something else altogether."""


class Repeated:
    """Stands for the value of a key that an object has twice. Neither value can be trusted."""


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
    """Undo gzip or Zstandard, UTF-16 or UTF-32, and a byte-order mark."""
    content = _unpacked(content)
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), None)
    if encoding is None and len(content) > 1 and (content[0] == 0) != (content[1] == 0):
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    if encoding:
        try:
            content = content.decode(encoding).encode()
        except UnicodeError:
            raise UnreadableError(f"it starts as {encoding.upper()} but is not. Save it as UTF-8") from None
    return content.removeprefix(codecs.BOM_UTF8)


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


def parse_reply(text: bytes) -> Any:
    """JSON that a server wrote: nearly always strict, and so read many times faster."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return parse(utf8(text))


def lines(content: bytes) -> Iterator[tuple[int, bytes]]:
    """The numbered lines of a JSON Lines file, less the blank ones."""
    return _lines(utf8(content))


def records(content: bytes) -> Iterator[tuple[str, Callable[[], Any]]]:
    """The place of each record of JSON Lines, and how to parse it. `jq` makes one array or object of them."""
    text = utf8(content)
    try:
        whole = parse(text)
    except UnreadableError:
        yield from ((f"line {number}", partial(parse, line)) for number, line in _lines(text))
    else:
        items = whole if isinstance(whole, list) else [whole]
        yield from ((f"record {index + 1}", partial(items.__getitem__, index)) for index in range(len(items)))


@dataclass
class Document:
    """A file offered for import."""

    path: Path
    content: bytes

    @property
    def head(self) -> Any:
        """Its JSON value or, for JSON Lines, its first readable record. None if it is not JSON.

        It is for telling formats apart: of a large file it may hold only the start.
        """
        return None if isinstance(self._json, UnreadableError) else self._json

    @property
    def json_error(self) -> UnreadableError | None:
        """Why it has no `head`."""
        return self._json if isinstance(self._json, UnreadableError) else None

    @cached_property
    def _json(self) -> Any:
        try:
            return _head(utf8(self.content).strip())
        except UnreadableError as error:
            return error

    def has(self, *keys: str) -> bool:
        return isinstance(self.head, dict) and all(key in self.head for key in keys)


def _head(text: bytes) -> Any:
    if not text.startswith((b"{", b"[")):
        raise NotJsonError(f"it is not JSON, as it starts with {text[:12]!a}" if text else "it is empty")
    first = [line for _, line in islice(_lines(text), 3)]
    if len(first) > 1 and all(line.startswith(b"{") for line in first[1:]):
        for line in first:
            try:
                value = parse(line)
            except UnreadableError:
                continue
            if isinstance(value, dict):
                return value
    return parse(text)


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


def _unpacked(content: bytes) -> bytes:
    stream: Any
    if content.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=io.BytesIO(content))
    elif content.startswith(b"\x28\xb5\x2f\xfd"):
        stream = zstandard.ZstdDecompressor().stream_reader(content, read_across_frames=True)
    else:
        return content
    unpacked = io.BytesIO()
    try:
        while chunk := stream.read(2**22):
            unpacked.write(chunk)
            if unpacked.tell() > MAX_BYTES:
                raise too_large()
    except (OSError, EOFError, zlib.error, zstandard.ZstdError) as error:
        raise UnreadableError(f"its compression is damaged or cut off ({error}). Copy it again") from None
    return unpacked.getvalue()
