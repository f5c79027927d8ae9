"""Removing tokens and passwords from whatever a server echoes."""

import logging
import re
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from ...warehouse.model.addresses import public

REPLACEMENT = "[token]"
# A shorter token would match ordinary data, and is no secret.
_SHORTEST = 8
# Only these parameters are secrets. Others may be data, which must stay in the reply.
_SECRET_PARAMETER = re.compile(
    r"[?&][^?&=]*(?:token|key|secret|sig|pass|auth|credential)[^?&=]*=([^&#]+)", re.I
)
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos"}


class Redactor(logging.Filter):
    """Replaces secrets, even where some of their characters are JSON-, URL- or HTML-escaped."""

    def __init__(self, token: str = "") -> None:
        super().__init__()
        self.secrets: set[str] = set()
        self._text, self._bytes = re.compile("(?!)"), re.compile(b"(?!)")
        self._add(token)

    def watch(self, url: str) -> None:
        """Also redact the credentials in this URL."""
        for value in _SECRET_PARAMETER.findall(url):
            self._add(unquote(value))
        with suppress(ValueError):
            parts = urlsplit(url)
            # GitHub takes a token as the user name, with no password or with this one.
            password = (parts.password or "").removesuffix("x-oauth-basic")
            self._add(unquote(password or (parts.scheme != "ssh" and parts.username) or ""))

    def _add(self, secret: str) -> None:
        if len(secret) >= _SHORTEST and secret not in self.secrets:
            self.secrets.add(secret)
            longest_first = sorted(self.secrets, key=len, reverse=True)
            pattern = "|".join("".join(map(_spellings, secret)) for secret in longest_first)
            self._text, self._bytes = re.compile(pattern), re.compile(pattern.encode(errors="replace"))

    def text(self, text: str) -> str:
        return public(self._text.sub(REPLACEMENT, text))

    def body(self, body: bytes) -> bytes:
        return self._bytes.sub(REPLACEMENT.encode(), body)

    def filter(self, record: logging.LogRecord) -> bool:
        """Redact a log record. Its traceback is dropped, as that would quote the reply."""
        record.msg, record.args, record.exc_info = self.text(record.getMessage()), None, None
        return True


def _spellings(character: str) -> str:
    code = ord(character)
    # Escapes nest: JSON inside a JSON string, or a URL inside a URL.
    escaped = [
        rf"\\{{1,4}}(?:u00|x){code:02x}",
        f"%(?:25){{0,3}}{code:02x}",
        f"&#0*{code};",
        f"&#x0*{code:x};",
    ]
    if character in _ENTITIES:
        escaped.append(f"&{_ENTITIES[character]};")
    if character == " ":
        escaped.append(r"\+")
    backslashes = r"\\{0,7}" if character in "/\"'\\" else ""
    return f"(?:(?i:{'|'.join(escaped)})|{backslashes}{re.escape(character)})"
