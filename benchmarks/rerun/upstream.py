"""Time problem files with KernelBench's own `measure_ref_program_time`, and write their means as JSON.

Arguments: the repository's folder, the output file, and the problem files.
"""

import json
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, cast


def main(repository: Path, out: Path, files: list[Path]) -> None:
    # Upstream's package imports clients for language models, which its timing does not use. Leaving
    # them out only makes it start sooner.
    package = sys.modules["kernelbench"] = ModuleType("kernelbench")
    package.__path__ = [str(repository / "src/kernelbench")]
    if find_spec("pydantic") is None:
        sys.modules["pydantic"] = cast(Any, SimpleNamespace(BaseModel=object))
    measure = import_module("kernelbench.timing").measure_ref_program_time
    timings = {file.name: measure(file.name, file.read_text()) for file in files}
    out.write_text(json.dumps({name: timing["mean"] for name, timing in timings.items() if timing}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
