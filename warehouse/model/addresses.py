"""Removing the private parts of a URL or path: credentials, and a local file's folders."""

import re
from functools import lru_cache

# The second form is a password with a bare / ? or #, which no client accepts but an error would quote.
_USER_INFO = re.compile(r"(?<=://)(?:[^/?#\s]*|[^/?#\s:\[]*:(?!\d+[/?#])[^\s@]*)@")
# Without a scheme, as in a mistyped setting or a library's message, only `?name=` starts a query.
_QUERY = re.compile(r"(://[^\s?#]*+(?=[?#])|(?=\?[\w.-]+=))(\S+?)(?=[.,:;)'\"]*+(?:\s|$))")
# Any other parameter may be a token or a signature. These are those that our own requests add.
_OUR_PARAMETERS = ("kernel_id=", "offset=", "limit=", "evaluation_stack_version=")

FOLDERS = r"^(?:file:)?/.*/"
"""What to replace by `file:` in a local address. DuckDB reads this pattern too."""


@lru_cache(maxsize=4096)
def public(text: str) -> str:
    """A URL, or a message that quotes URLs, with no user name, password, fragment or user's query."""
    return _QUERY.sub(_with_our_parameters, _USER_INFO.sub("", text))


def public_setting(value: str) -> str:
    """`public`, for a setting that may be a URL whose scheme was mistyped or left out."""
    return public(re.sub(r"[^/\s:]+:[^/\s]*@", "", value) if "://" not in value else value)


def without_folders(address: str) -> str:
    """A local file by its name alone, as `file:NAME`. A web address is unchanged."""
    return re.sub(FOLDERS, "file:", address)


def _with_our_parameters(match: re.Match[str]) -> str:
    parameters = re.split("[?&]", match[2].partition("#")[0])
    ours = "&".join(parameter for parameter in parameters if parameter.startswith(_OUR_PARAMETERS))
    return f"{match[1]}?{ours}" if ours else match[1]
