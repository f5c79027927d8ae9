"""The HTTP client. It paces requests, limits time and size, retries, and keeps credentials secret."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests
import urllib3
from pydantic import SecretStr

from ...warehouse.model.addresses import public, public_setting
from . import reading
from .redaction import Redactor
from .settings import REQUEST_INTERVAL, REQUEST_TIMEOUT, Settings
from .source import FetchError

ATTEMPTS = 10
ATTEMPTS_UNANSWERED = 3
LONGEST_WAIT_S = 120
# A reply may take this many timeouts in all, so a server that drips bytes cannot hold a run.
_TIMEOUTS_PER_REPLY = 8
_CONNECT_TIMEOUT_S = 3.05
# These loggers quote URLs and headers, which may hold credentials.
_LOGGERS = ("urllib3.connection", "urllib3.connectionpool", "urllib3.response")

Check = Callable[[bytes], object]


class StatusError(FetchError):
    """The server refused, and asking again would not help."""

    def __init__(self, url: str, status: int) -> None:
        super().__init__(f"{public(url)} answered HTTP {status}.")
        self.status = status


class HostDownError(FetchError):
    """The host does not answer, so other requests to it would fail too."""


class _TransientError(Exception):
    def __init__(self, cause: str, *, wait_s: float = 0, answered: bool = True) -> None:
        super().__init__(cause)
        self.wait_s, self.answered = wait_s, answered


def is_remote(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


class Client:
    def __init__(self, settings: Settings, token: SecretStr | None = None) -> None:
        """`token` goes only with the requests that ask for it, and is not redirected to other hosts."""
        self._interval_s, self._timeout_s = settings[REQUEST_INTERVAL], settings[REQUEST_TIMEOUT]
        self._token = token
        self._redactor = Redactor(token.get_secret_value() if token else "")
        self._session = requests.Session()
        self._session.headers["User-Agent"] = "kernelhouse"
        self._last_request: dict[str, float] = {}

    def get(self, url: str, check: Check = reading.parse_reply, *, with_token: bool = False) -> bytes:
        """The body of a reply that passes `check`, which raises ValueError.

        The retry loop is our own because a maintenance page or half a body comes with status 200, and
        urllib3's `Retry` never sees the body.
        """
        return self.redacted(self._get(url, check, with_token))

    def _get(self, url: str, check: Check, with_token: bool) -> bytes:
        self._redactor.watch(url)
        attempt = unanswered = 0
        waited = 0.0
        while True:
            try:
                return self._attempt(url, check, with_token)
            except _TransientError as error:
                attempt += 1
                unanswered = 0 if error.answered else unanswered + 1
                wait = max(error.wait_s, min(0.05 * 1.7 ** (attempt - 1), 2))
                failure = f"{public(url)} failed {attempt} times, last with: {error}."
                if unanswered == ATTEMPTS_UNANSWERED:
                    raise HostDownError(f"{failure} Check the address and your network.") from None
                if (waited := waited + wait) > LONGEST_WAIT_S:
                    raise HostDownError(f"{failure} It asks for a wait of {wait:.0f} s; try later.") from None
                if attempt == ATTEMPTS:
                    raise FetchError(f"{failure} Try again later.") from None
                time.sleep(wait)

    def read(self, location: str, check: Check = reading.parse_reply) -> tuple[str, bytes]:
        """The public URL and content of a setting that is a URL or a file."""
        url, content = self.read_verbatim(location, check)
        return url, self.redacted(content)

    def read_verbatim(self, location: str, check: Check = reading.parse_reply) -> tuple[str, bytes]:
        """`read` without redaction. Pass the content through `redacted` before you archive it."""
        if is_remote(location):
            return public(location), self._get(location, check, with_token=False)
        local = url2pathname(urlsplit(location).path) if location.startswith("file:") else location
        path = Path(local).expanduser().absolute()
        try:
            content = reading.read_file(path)
            check(content)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise FetchError(f"{public_setting(str(path))} cannot be read: {cause}.") from None
        return path.as_uri(), content

    def __enter__(self) -> Self:
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(self._redactor)
        return self

    def __exit__(self, *_: object) -> None:
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(self._redactor)
        self._session.close()

    def _attempt(self, url: str, check: Check, with_token: bool) -> bytes:
        timeout, auth = self._timeout_s, self._authorize if with_token and self._token else None
        try:
            self._pace(urlsplit(url).netloc)
            with self._session.get(
                url, auth=auth, stream=True, timeout=(min(_CONNECT_TIMEOUT_S, timeout), timeout)
            ) as reply:
                if reply.status_code in (408, 429) or reply.status_code >= 500:
                    raise _TransientError(f"HTTP {reply.status_code}", wait_s=_retry_after(reply))
                if reply.status_code != 200:
                    raise StatusError(url, reply.status_code)
                body = _body(reply, time.monotonic() + timeout * _TIMEOUTS_PER_REPLY)
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise _TransientError("no answer in time", answered=False) from None
        except requests.exceptions.SSLError:
            raise _TransientError("a TLS or certificate error", answered=False) from None
        except (requests.ConnectionError, urllib3.exceptions.HTTPError) as error:
            # urllib3 gives up with MaxRetryError only where it could not connect at all.
            if error.args and isinstance(error.args[0], urllib3.exceptions.MaxRetryError):
                raise _TransientError("no connection", answered=False) from None
            raise _TransientError("a connection that broke off") from None
        except (requests.RequestException, ValueError) as error:
            cause = self._redactor.text(str(error))
            raise FetchError(f"{public(url)} cannot be fetched: {cause}.") from None
        try:
            check(body)
        except ValueError as error:
            html = body.lstrip().startswith(b"<")
            raise _TransientError(
                "an HTML page" if html else f"a bad reply ({self._redactor.text(str(error))})"
            ) from None
        return body

    def redacted(self, body: bytes) -> bytes:
        """`body` with credentials removed, even if it is compressed. With none, it is unchanged."""
        if not self._redactor.secrets:
            return body
        try:
            text = reading.utf8(body)
        except reading.UnreadableError:
            text = body
        return body if (redacted := self._redactor.body(text)) == text else redacted

    def _pace(self, host: str) -> None:
        due = self._last_request.get(host, float("-inf")) + self._interval_s
        time.sleep(max(0, due - time.monotonic()))
        self._last_request[host] = time.monotonic()

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        assert self._token
        request.headers["Authorization"] = f"Bearer {self._token.get_secret_value()}"
        return request


def _body(reply: requests.Response, deadline: float) -> bytes:
    body = bytearray()
    while chunk := reply.raw.read1(2**20, decode_content=True):
        body += chunk
        if len(body) > reading.MAX_BYTES:
            raise reading.too_large()
        if time.monotonic() > deadline:
            raise _TransientError("a reply that was too slow", answered=False)
    return bytes(body)


def _retry_after(reply: requests.Response) -> float:
    try:
        return urllib3.Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
    except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return 0
