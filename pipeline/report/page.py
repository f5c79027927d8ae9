"""Putting the templates, the data, the charts and the scripts into one file."""

import base64
import hashlib
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson
import vl_convert
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...warehouse.opening import open_database
from ...warehouse.storage.database import Row
from ...warehouse.storage.durable import write_file
from ...warehouse.storage.home import Home
from . import charts, contents

_HERE = Path(__file__).parent
# One script, in this order. Separate modules would each need a URL.
_SCRIPTS = ("elements", "address", "charts", "group", "explorer", "cg", "kernelbench", "main")
_FOR_THE_SCRIPT = ("families", "groups", "runs", "cg_speedups", "compile_speedups", "evaluations")


def write(home: Home, path: Path) -> contents.Contents:
    """Write the page of the published warehouse. `path` is whole or untouched, whatever happens."""
    with open_database(home) as db:
        held = contents.read(db)
    write_file(path, _render(held, _vega(home)).encode())
    return held


def _render(held: contents.Contents, vega: str) -> str:
    script = "\n".join(_static(f"{name}.js") for name in _SCRIPTS)
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["number"] = "{:,}".format
    templates.filters["percent"] = "{:.0%}".format
    tables = {name: _packed(held.tables[name]) for name in _FOR_THE_SCRIPT}
    return templates.get_template("page.html").render(
        held.tables,
        total=held.tables["totals"][0],
        omissions=held.omissions(),
        version=version("kernelhouse"),
        style=Markup(_static("page.css")),
        data=_json({"tables": tables, "charts": charts.specs()}),
        vega=Markup(vega),
        script=Markup(script),
        script_hashes=" ".join(map(_hash, (vega, script))),
    )


def _vega(home: Home) -> str:
    """Vega, Vega-Lite and Vega-Embed. Bundling them takes seconds, so the home keeps the result."""
    kept = home.cache / f"vega-{version('vl-convert-python')}.js"
    if kept.exists():
        return kept.read_text(encoding="utf-8")
    # A reader may have no right to write in the home.
    with suppress(OSError):
        write_file(kept, _bundle().encode())
    return _bundle()


@cache
def _bundle() -> str:
    return vl_convert.javascript_bundle()  # type: ignore[call-arg]


def _static(name: str) -> str:
    return (_HERE / "static" / name).read_text(encoding="utf-8")


def _packed(rows: list[Row]) -> dict[str, Any]:
    """Column names once, which halves the page."""
    return {"columns": list(rows[0]) if rows else [], "rows": [list(row.values()) for row in rows]}


def _json(value: Any) -> Markup:
    """JSON in which no text can close the script element around it."""
    return Markup(orjson.dumps(value).decode().replace("<", r"\u003c"))


def _hash(script: str) -> str:
    """The name by which the page's content security policy lets this script run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
