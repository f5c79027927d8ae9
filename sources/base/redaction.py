"""Removing a token from whatever a server echoes."""

import logging
import re

REPLACEMENT = "[token]"
# A shorter token would match ordinary data, and is no secret.
_SHORTEST = 8
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos"}


class Redactor(logging.Filter):
    """Finds a token as it is, and JSON-escaped, percent-encoded or HTML-escaped, in whole or in part."""

    def __init__(self, token: str) -> None:
        super().__init__()
        pattern = "".join(map(_spellings, token)) if len(token) >= _SHORTEST else "(?!)"
        self._text, self._bytes = re.compile(pattern), re.compile(pattern.encode())

    def text(self, text: str) -> str:
        return self._text.sub(REPLACEMENT, text)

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
