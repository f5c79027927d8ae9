"""RFC 8785 canonical JSON, and the digests made from it."""

import hashlib
import json
import re
from typing import Any

import orjson
import rfc8785

_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_STRICT_INTEGER
# Each pattern starts with a rare character, which is what makes searching quick.
_SMALL_EXPONENT = re.compile(rb"-(?<=\de-)\d{1,3}[,\]}]")
_PLUS = ord("+")
_NULL = re.compile(rb"null")
_WHOLE_FLOAT = re.compile(rb"\.0[,\]}]")
_BEYOND_THE_BMP = re.compile(rb"[\xf0-\xf4]")
_LONG_INTEGER = re.compile(r"(?:^|[:,\[])-?\d{16}")


def canonical(value: Any) -> bytes:
    """Serialize `value` as RFC 8785 does. Raises ValueError for what JSON cannot hold.

    orjson is some twenty times faster than the reference, and agrees with it except on whole
    floats, exponents, non-finite numbers (which it writes as null) and the order of keys beyond
    the Basic Multilingual Plane. Output that shows any sign of those goes to the reference.
    """
    try:
        fast = orjson.dumps(value, option=_OPTIONS)
    except TypeError:
        return rfc8785.dumps(value)
    if (
        not isinstance(value, dict)
        or _WHOLE_FLOAT.search(fast)
        or _SMALL_EXPONENT.search(fast)
        or (_PLUS in fast and b"e+" in fast)
        or _NULL.search(fast)
        or (not fast.isascii() and _BEYOND_THE_BMP.search(fast))
    ):
        return rfc8785.dumps(value)
    return fast


def parse_canonical(text: str) -> Any:
    """The inverse of `canonical`, which writes a float such as 3e17 with all its digits."""
    if not _LONG_INTEGER.search(text):
        return orjson.loads(text)
    return json.loads(
        text, parse_int=lambda digits: int(digits) if abs(int(digits)) < 2**53 else float(digits)
    )


def digest_bytes(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def digest(value: Any) -> str:
    return digest_bytes(canonical(value))
