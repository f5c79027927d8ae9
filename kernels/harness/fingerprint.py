"""Digests of source code, which tie a timing or a compiled cache to the code that made it."""

import hashlib
import json
from pathlib import Path

_SOURCES = {".py", ".cu", ".cuh", ".h"}


def code_fingerprint(workload: Path) -> str:
    """The digest of the harness and one workload's folder. Other workloads can change without moving it."""
    both = source_digest(Path(__file__).parent) + source_digest(workload)
    return f"sha256:{hashlib.sha256(both.encode()).hexdigest()}"


def plan_digest(content: object) -> str:
    """The digest of what a campaign will time and how, given as JSON values."""
    return f"sha256:{hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()}"


def source_digest(folder: Path) -> str:
    """The SHA-256 of every Python and CUDA source under `folder`: the same in a checkout and a wheel."""
    digest = hashlib.sha256()
    sources = (path for path in folder.rglob("*") if path.suffix in _SOURCES)
    for name in sorted(path.relative_to(folder).as_posix() for path in sources):
        digest.update(f"{name}\0".encode() + (folder / name).read_bytes().replace(b"\r\n", b"\n") + b"\0")
    return digest.hexdigest()
