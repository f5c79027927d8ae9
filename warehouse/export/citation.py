"""A citation of a Parquet snapshot, by its checksum."""

from pathlib import Path
from typing import Any

from .. import markup
from ..errors import InputError
from . import export_files


def citation(folder: Path) -> dict[str, Any]:
    """The snapshot's checksum, size and sources. A damaged one cannot be cited."""
    if fault := next(export_files.damage(folder), None):
        raise InputError(fault)
    manifest = export_files.read_manifest(folder)
    return {
        "checksum": manifest["checksum"],
        "runs": manifest["tables"]["runs"]["rows"],
        "names": manifest.get("names", []),
        "licences": manifest["licences"],
    }


def text(cited: dict[str, Any]) -> str:
    return "\n".join(map(markup.terminal, [f"{_title(cited)}.", *_notes(cited)]))


def bibtex(cited: dict[str, Any]) -> str:
    """It names no author, so that it suits a blind review."""
    fields = {
        "key": "kernelhouse",
        "title": f"{{{markup.latex(_title(cited))}}}",
        "note": markup.latex(" ".join(_notes(cited))),
    }
    body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@misc{{kernelhouse-snapshot-{cited['checksum'][:12]},\n{body}}}"


def _title(cited: dict[str, Any]) -> str:
    subject = f": {', '.join(cited['names'])}" if cited["names"] else ""
    return f"A kernelhouse snapshot of {cited['runs']:,} kernel benchmark results{subject}"


def _notes(cited: dict[str, Any]) -> list[str]:
    credits = [
        f"Includes results of {source['credit']} ({source['licence']})." for source in cited["licences"]
    ]
    return [f"SHA-256 {cited['checksum']}.", *credits]
