"""nvbench's `--json`: a run for each state of each benchmark."""

import re
from typing import Any

from ..base.reading import Document
from . import fields
from .timing import Case, Options, Summary, TimingFile, numbered_models

ID, TITLE = "nvbench", "nvbench results (--json)"
# A state's run is the first of these that it has. A batch has a warm cache, so it is another protocol.
_MEASUREMENTS = (
    ("nvbench cold", "nv/cold", "gpu"),
    ("nvbench batch", "nv/batch", "gpu"),
    ("nvbench CPU only", "nv/cpu_only", "cpu"),
)
# nvbench catches an exception, and records it as a skip with this reason.
_CRASH = re.compile(r"^Unexpected error", re.IGNORECASE)
THROTTLED = "it has no cold time, as nvbench kept no sample. It drops those taken while the GPU throttles"


def sniff(document: Document) -> bool:
    match document.head:
        case {"meta": {"version": {"nvbench": _}}}:
            return True
    return False


def read(content: bytes, options: Options) -> TimingFile:
    file, whole = TimingFile(options), fields.harness_json(content, "nvbench's --json")
    gpus = {
        str(d.get("id")): fields.label(d.get("name"), "name")
        for d in fields.objects(whole.get("devices"), "devices")
    }
    states = []
    for number, benchmark in enumerate(fields.objects(whole["benchmarks"], "benchmarks")):
        with file.rejecting(f"benchmarks[{number}]"):
            name = fields.required_label(benchmark.get("name"), "name")
            for index, state in enumerate(fields.objects(benchmark.get("states"), "states")):
                states.append((f"benchmarks[{number}].states[{index}]", name, state))
    used = {str(state.get("device")) for *_, state in states}
    numbered = numbered_models(card for card in gpus.items() if card[0] in used)
    for place, name, state in states:
        with file.rejecting(place):
            device = state.get("device")
            if device is not None and str(device) not in gpus:
                raise ValueError(f"device ({device!r:.20}) is not the id of one of `devices`")
            gpu = gpus.get(str(device))
            _add(file, name, state, place, gpu, [("device", device)] if gpu in numbered else [])
    return file


def _add(
    file: TimingFile,
    name: str,
    state: dict[str, Any],
    place: str,
    gpu: str | None,
    more: list[tuple[str, Any]],
) -> None:
    values = {
        str(summary.get("tag")).strip().lower(): item.get("value")
        for summary in fields.objects(state.get("summaries"), "summaries")
        for item in fields.objects(summary.get("data"), "data")
        if str(item.get("name")).strip().lower() == "value"
    }
    protocol, prefix, clock = next(
        (m for m in _MEASUREMENTS if any(tag.startswith(f"{m[1]}/") for tag in values)), _MEASUREMENTS[0]
    )
    mean_s, noise, samples = (
        fields.number(values.get(tag), tag)
        for tag in (
            f"{prefix}/time/{clock}/mean",
            f"{prefix}/time/{clock}/stdev/relative",
            f"{prefix}/sample_size",
        )
    )
    mean = fields.usable(mean_s and mean_s * 1e9)
    axes = [_axis(axis) for axis in fields.objects(state.get("axis_values"), "axis_values")]
    reason = fields.label(str(state.get("skip_reason") or "")[:150], "skip_reason")
    case = file.numbered(Case(name, fields.sorted_axes([*axes, *more]), protocol), str(state.get("device")))
    timing = file.timing(case, place, gpu)
    if fields.flag(state.get("is_skipped")):
        if reason and _CRASH.search(reason):
            timing.add_failure(reason, crashed=True)
        else:
            timing.add_failure(f"skipped: {reason}" if reason else "skipped", skipped=True)
    elif samples == 0:
        timing.add_failure(THROTTLED)
        timing.unmeasured = True
    elif mean is None:
        timing.add_failure("it has no mean time")
    else:
        timing.add_summary(Summary(mean, "mean", fields.sample_count(samples), fields.deviation(noise, mean)))


def _axis(axis: dict[str, Any]) -> tuple[str, Any]:
    name, value = fields.required_label(axis.get("name"), "an axis's name"), axis.get("value")
    if axis.get("type") == "float64" and (number := fields.number(value, name)) is not None:
        value = fields.number_text(number)
    return name, value
