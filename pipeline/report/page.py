"""Putting the templates, the data and the scripts into one file."""

import base64
import hashlib
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import orjson
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...warehouse.queries import wording
from ...warehouse.storage.database import Database, Row
from ...warehouse.storage.durable import write_file
from ...warehouse.storage.home import Home
from . import contents, layers, vocabulary

_HERE = Path(__file__).parent
# The data is put in as bytes, after the template, which would copy it several times.
_DATA = "<kernelhouse-data>"
_TIMES_IN_UTC = orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z | orjson.OPT_OMIT_MICROSECONDS
# One script, in this order. Separate modules would each need a URL.
_SCRIPTS = (
    *("data", "formatting", "elements", "navigation", "specs", "charts", "search"),
    *("runs", "record", "group", "leaderboards"),
    *("sweeps", "best", "operations", "layer", "standings", "kernelbench", "replications", "cg", "timings"),
    *("verdicts", "main"),
)
_TEMPLATES = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"number": "{:,}".format, "count": wording.count}


def write(home: Home, db: Database, path: Path) -> contents.Contents:
    """Write the page of the published warehouse. `path` is whole or untouched, whatever happens."""
    held = contents.read(db)
    # A Parquet snapshot has no database, and gets no cache.
    keep = home.database.exists()
    shown_layers = layers.for_the_script(db, home.cache / "layers.json" if keep else None)
    write_file(path, _render(held, shown_layers, cached_vega(home, keep=keep)))
    return held


def _render(held: contents.Contents, shown_layers: list[Row], vega: str) -> bytes:
    script = "\n".join(_static(f"{name}.js") for name in _SCRIPTS)
    data = {
        "layers": contents.safe_to_show(shown_layers),
        "tables": held.columns,
        "vocabulary": vocabulary.for_the_script(held.devices),
    }
    page = _TEMPLATES.get_template("page.html").render(
        held.tables,
        total=held.tables["totals"][0],
        omissions=held.omissions(),
        version=version("kernelhouse"),
        style=Markup(_static("page.css")),
        data=Markup(_DATA),
        vega=Markup(vega),
        script=Markup(script),
        script_hashes=" ".join(map(_hash, (vega, script))),
    )
    # With `<` escaped, no text can close the script element around it.
    encoded = orjson.dumps(data, option=_TIMES_IN_UTC).replace(b"<", rb"\u003c")
    return page.encode().replace(_DATA.encode(), encoded, 1)


def cached_vega(home: Home, *, keep: bool) -> str:
    """Vega's script from the home's cache. Making it takes seconds, so `keep` puts it there."""
    file = home.cache / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return file.read_text(encoding="utf-8")
    if keep:
        with suppress(OSError):  # The home may be read-only.
            write_file(file, _vega().encode())
    return _vega()


@cache
def _vega() -> str:
    """Vega, Vega-Lite and Vega-Embed."""
    import vl_convert

    # Without a snippet it starts V8, which reserves 64 GB of address space and aborts under `ulimit -v`.
    return vl_convert.javascript_bundle(
        "window.vegaEmbed=vegaEmbed;window.vega=vega;window.vegaLite=vegaLite;"
    )


def _static(name: str) -> str:
    return (_HERE / "static" / name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """The name by which the page's content security policy lets this script run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
