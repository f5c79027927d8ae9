"""Running the CG harness for the warehouse, and archiving what it wrote."""

import hashlib
import io
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from ..sources.cg import LOCAL
from ..sources.cg.result_files import CAMPAIGN
from ..warehouse.model.snapshots import Snapshot
from ..warehouse.storage.archive import Archive
from ..warehouse.storage.home import Home


def working_file(folder: Path, arguments: Sequence[str]) -> Path:
    """The same options get the same file, so an interrupted campaign resumes. Remove it once archived."""
    from ..kernels.harness.fingerprint import source_digest

    folder.mkdir(parents=True, exist_ok=True)
    name = hashlib.sha256(json.dumps([source_digest(), *arguments]).encode()).hexdigest()[:16]
    return folder / f"{name}.json"


def run_harness(arguments: Sequence[str], out: Path) -> str | None:
    """Run a campaign, unless it finished and was never archived. Returns what went wrong, if anything."""
    from ..kernels.cg import cli, summary

    if not is_complete(out):
        complaints = _Echo()
        # Its table is progress here, not a result.
        with redirect_stdout(sys.stderr), redirect_stderr(complaints):
            cli.main([*arguments, f"--out={out}"], prog="kernelhouse bench", announce=False)
        if not is_complete(out):
            return " ".join(complaints.getvalue().strip().splitlines()[-3:])
    return "; ".join(summary.failures(json.loads(out.read_bytes()))) or None


def is_complete(result_file: Path) -> bool:
    return result_file.exists() and bool(json.loads(result_file.read_bytes())["campaign"]["complete"])


def archive_result(home: Home, content: bytes, refresh_id: str) -> Snapshot:
    """Needs the writer's lock."""
    campaign = json.loads(content)["campaign"]
    recorder = Archive(home.archive).record(LOCAL.name, "rerun", refresh_id, format=CAMPAIGN)
    recorder.add("file", f"campaign {campaign['id']} on {campaign['host']}", content)
    return recorder.commit()


class _Echo(io.StringIO):
    """Passes text on to the terminal, and keeps it."""

    def __init__(self) -> None:
        super().__init__()
        self._terminal = sys.stderr

    def write(self, text: str) -> int:
        self._terminal.write(text)
        self._terminal.flush()
        return super().write(text)

    def isatty(self) -> bool:
        return self._terminal.isatty()
