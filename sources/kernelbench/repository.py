"""The baseline timings in KernelBench's repository, each with the code that it timed."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

from ...warehouse.model import specs, vocabulary
from ...warehouse.model.canonical import digest_bytes
from ...warehouse.model.details.kernelbench import BaselineDetails
from ...warehouse.model.manifest import IMPLEMENTATION, Conditions, Manifest, named, token
from ...warehouse.model.runs import Family, Finding, Group, Run
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import ArchivedFile, Recorder, Snapshot
from ..base.git import Mirror
from ..base.reading import MAX_BYTES, parse_file
from ..base.rows import rejecting, utc_time
from ..base.settings import Setting
from ..base.source import SAMPLE, FetchContext, FetchError
from . import timings
from .former_hosts import TIMING_FILE, TIMINGS, former_hosts
from .problems import MAX_PROBLEM_BYTES, PUBLISHER, REPOSITORY, ProblemFile
from .timings import Baseline

REPO = Setting("kernelbench_repo", "KernelBench's git repository: a URL or a path.", REPOSITORY, "location")
REVISION = Setting("kernelbench_revision", "The branch, tag or commit of KernelBench to read.", "HEAD")
FAMILY = Family(
    name="kernelbench_baseline_timing",
    description="The mean forward time of a problem's reference model in each PyTorch mode, as committed to "
    "KernelBench's repository.",
    facets=("level", "file", "code", "host", "gpu"),
    entrants="latest",
)
_PROTOCOL = timings.protocol(
    FAMILY,
    # A constant of KernelIndex's format: it is part of the digest.
    "Mean of 100 timed forward passes (CUDA events, warm-up excluded) of the reference module on fixed "
    "inputs; the 95% interval is the mean's, from the reported standard deviation. The upstream JSON "
    "records no torch or CUDA version. Comparable only within one problem and one timing host.",
)
_PROBLEM_FILE = re.compile(r"KernelBench/(level[0-9]+/[^/]+\.py)")


def fetch(context: FetchContext) -> None:
    """Archive a revision's timing files, and the problems as they were when each was committed."""
    mirror, recorder = Mirror(context.settings[REPO], context.cache), context.recorder
    revision = mirror.resolve(context.settings[REVISION])
    if mirror.shallow:
        raise FetchError(
            f"{mirror.url} is a shallow clone, whose history cannot say which code each timing measured. "
            "Run `git fetch --unshallow` in it."
        )
    files = {
        path: name for path, name in mirror.files(revision, TIMINGS).items() if TIMING_FILE.fullmatch(path)
    }
    if not files:
        raise FetchError(
            f"{mirror.url} has no baselines under {TIMINGS} at {revision[:12]}. Check the settings."
        )
    changes = {path: mirror.last_change(revision, path) for path in [TIMINGS, *files]}
    recorder.options |= {
        "revision": revision,
        "changes": changes,
        "former_hosts": former_hosts(mirror, revision),
    }
    # Problems first: if the fetch is cut short, no timing is left without its code.
    for commit in context.track(sorted({revision, *(commit for commit, _ in changes.values())})):
        add_problems(mirror, commit, recorder)
    for path, content in zip(files, mirror.read(list(files.values()), MAX_BYTES), strict=True):
        if content is None:
            raise FetchError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB.")
        recorder.add(path, f"{mirror.url}/blob/{changes[path][0]}/{path}", content)


def add_problems(mirror: Mirror, commit: str, recorder: Recorder) -> None:
    """Archive the problem files of a commit."""
    files = {
        path: name
        for path, name in mirror.files(commit, "KernelBench").items()
        if _PROBLEM_FILE.fullmatch(path)
    }
    for path, text in zip(files, mirror.read(list(files.values()), MAX_PROBLEM_BYTES), strict=True):
        if text is None:
            recorder.notes.append(f"{path} is over the limit of 1 MiB, so its shapes are unknown.")
        else:
            recorder.add(f"{commit}:{path}", f"{mirror.url}/blob/{commit}/{path}", text)


def sample(recorder: Recorder) -> None:
    bundled = json.loads((SAMPLE / "kernelbench.json").read_bytes())
    recorder.options |= {"revision": bundled["revision"], "changes": bundled["changes"]}
    for commit in sorted({commit for commit, _ in bundled["changes"].values()}):
        for name, lines in bundled["problems"].items():
            recorder.add(f"{commit}:KernelBench/{name}", REPOSITORY, "\n".join(lines).encode())
    for path, levels in bundled["timings"].items():
        recorder.add(
            path, f"{REPOSITORY}/blob/{bundled['changes'][path][0]}/{path}", json.dumps(levels).encode()
        )


class ProblemFiles:
    """The problem files that a snapshot holds."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._entries = {entry.name: entry for entry in snapshot.entries}
        self.file, self.names = cache(self._file), cache(self._names)

    def _file(self, commit: str | None, level: int, number: int, file_name: str | None) -> ProblemFile:
        entry = self._entries.get(f"{commit}:KernelBench/level{level}/{file_name}")
        return ProblemFile(level, number, file_name, commit, self._snapshot.read(entry) if entry else None)

    def _names(self, commit: str | None, level: int) -> dict[int, str]:
        """The file name of each of a level's problems, by number."""
        pattern = re.compile(rf"{re.escape(str(commit))}:KernelBench/level{level}/(([0-9]{{1,9}})_.*)")
        matches = filter(None, map(pattern.fullmatch, reversed(self._entries)))
        return {int(match[2]): match[1] for match in matches}


@dataclass(frozen=True)
class _TimingFile:
    entry: ArchivedFile
    host: str
    name: str
    baselines: list[Baseline]


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    problems, files = ProblemFiles(snapshot), []
    for entry in snapshot.entries:
        if match := TIMING_FILE.fullmatch(entry.name):
            with rejecting(sink, entry.url):
                baselines = timings.baselines(parse_file(snapshot.read(entry)), entry.url, sink)
                files.append(_TimingFile(entry, match[1], match[2], baselines))
    for file in files:
        gpus = Counter(b.gpu for other in files if other.host == file.host for b in other.baselines if b.gpu)
        for baseline in file.baselines:
            with rejecting(sink, baseline.locator):
                sink.run(_run(baseline, file, gpus, snapshot, problems, sink))


def mixed_hardware(gpu: str | None, host: str, gpus: Counter[str]) -> list[Finding]:
    """A finding if the row's GPU is not that of most rows from its host."""
    if gpu is None or gpus[gpu] > gpus.total() / 2:
        return []
    counts = ", ".join(f"{count} on {name}" for name, count in gpus.most_common())
    return [Finding("mixed_hardware", f"It ran on {gpu}, but the timings of {host} mix GPUs: {counts}.")]


def _run(
    baseline: Baseline,
    file: _TimingFile,
    gpus: Counter[str],
    snapshot: Snapshot,
    problems: ProblemFiles,
    sink: Sink,
) -> Run:
    changes, timing, gpu = snapshot.options["changes"], baseline.timing, baseline.gpu
    (timed_commit, timed_at), (indexed_commit, indexed_at) = changes[file.entry.name], changes[TIMINGS]
    # Columns describe the code that was timed. Manifests follow KernelIndex, which takes the code
    # and the date from the last change to any timing.
    timed, indexed, current = (
        problems.file(commit, baseline.level, baseline.number, baseline.file_name)
        for commit in (timed_commit, indexed_commit, snapshot.options["revision"])
    )
    findings = [*(timing.findings() if timing else ()), *mixed_hardware(gpu, file.host, gpus)]
    code = timed.code.digest if timed.code else None
    if timed.code and timed.code.why_unknown:
        sink.notice("warning", f"The shapes of {timed.benchmark} are unknown: {timed.code.why_unknown}.")
    if code and current.code and current.code.digest != code:
        detail = f"The problem's code changed after this timing was committed in {timed_commit[:12]}."
        findings.append(Finding("stale_problem", detail))

    mode = timings.mode(file.name)
    external_id = f"{file.host}/{mode.removesuffix('-eager')}/{timed.benchmark}"
    result = timings.result(
        timing, baseline.status, utc_time(indexed_at), f"{file.host}/{file.name}", external_id
    )
    conditions = Conditions(*indexed.manifests, _PROTOCOL, vocabulary.environment(vocabulary.hardware(gpu)))
    facets = {
        "level": str(baseline.level),
        "file": baseline.file_name,
        "code": code,
        "host": file.host,
        "gpu": gpu,
    }
    return Run(
        key=f"{PUBLISHER.name}/{external_id}@{timed_commit}",
        match_key=timings.match_key(result),
        record=conditions.record(_implementation(indexed, mode), result, named(external_id)),
        group=Group(FAMILY, facets, timed.problem, gpu, f"{file.host}, {gpu or 'not timed'}"),
        external_id=external_id,
        implementation=mode,
        status=baseline.status,
        url=file.entry.url,
        observed_at=utc_time(timed_at),
        code_url=timed.url,
        details=BaselineDetails(role="baseline", **timings.details(baseline.number, timing, code)),
        findings=findings,
        precedence=2,
        **timings.columns(timing),
    )


def _implementation(problem: ProblemFile, mode: str) -> Manifest:
    spec: specs.ImplementationRevision = {
        "projectRevision": {},
        "operation": {"specDigest": problem.manifests[0].digest},
        "callable": {"language": "python", "symbol": "Model.forward", "interface": token(mode)},
        "support": {"hardwareArchitectures": [], "dtypes": []},
        "licensing": {"declared": "MIT", "concluded": "MIT"},
    }
    if problem.text and problem.file_name:
        spec["source"] = {
            "contentDigest": digest_bytes(problem.text),
            "fileName": problem.file_name,
            "sizeBytes": len(problem.text),
        }
    return IMPLEMENTATION(spec, named(f"{problem.benchmark} {mode}"))
