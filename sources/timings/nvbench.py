"""nvbench's `--json`: a run for each state of each benchmark."""

from collections import Counter
from typing import Any

from ..base.reading import Document, UnreadableError, parse, utf8
from .timing import (
    Case,
    Options,
    Summary,
    TimingFile,
    json_flag,
    json_number,
    json_objects,
    label,
    number_text,
    required_label,
    sorted_axes,
    usable,
)

# The first that a state has is its run. A batch has a warm cache, so it is another protocol.
_MEASUREMENTS = (
    ("nvbench cold", "nv/cold", "gpu"),
    ("nvbench batch", "nv/batch", "gpu"),
    ("nvbench CPU only", "nv/cpu_only", "cpu"),
)


def sniff(document: Document) -> bool:
    match document.head:
        case {"meta": {"version": {"nvbench": _}}}:
            return True
    return False


def read(content: bytes, options: Options) -> TimingFile:
    file, whole = TimingFile(options), parse(utf8(content))
    if not isinstance(whole, dict) or not whole.get("benchmarks"):
        raise UnreadableError("it has no `benchmarks`. Write it with nvbench's --json")
    gpus = {
        str(d.get("id")): label(d.get("name"), "name") for d in json_objects(whole.get("devices"), "devices")
    }
    # Two cards of one model would otherwise give each case twice.
    twins = {gpu for gpu, count in Counter(gpus.values()).items() if count > 1}
    for number, benchmark in enumerate(json_objects(whole["benchmarks"], "benchmarks")):
        with file.rejecting(f"benchmarks[{number}]"):
            name = required_label(benchmark.get("name"), "name")
            for index, state in enumerate(json_objects(benchmark.get("states"), "states")):
                with file.rejecting(place := f"benchmarks[{number}].states[{index}]"):
                    device = state.get("device")
                    if device is not None and str(device) not in gpus:
                        raise ValueError(f"device ({device!r:.20}) is not the id of one of `devices`")
                    gpu = gpus.get(str(device))
                    _add(file, name, state, place, gpu, [("device", device)] if gpu in twins else [])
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
        for summary in json_objects(state.get("summaries"), "summaries")
        for item in json_objects(summary.get("data"), "data")
        if str(item.get("name")).strip().lower() == "value"
    }
    protocol, prefix, clock = next(
        (m for m in _MEASUREMENTS if f"{m[1]}/time/{m[2]}/mean" in values), _MEASUREMENTS[0]
    )
    mean_s, noise, samples = (
        json_number(values.get(tag), tag)
        for tag in (
            f"{prefix}/time/{clock}/mean",
            f"{prefix}/time/{clock}/stdev/relative",
            f"{prefix}/sample_size",
        )
    )
    mean = None if json_flag(state.get("is_skipped")) else usable(mean_s and mean_s * 1e9)
    axes = [_axis(axis) for axis in json_objects(state.get("axis_values"), "axis_values")]
    reason = label(str(state.get("skip_reason") or "")[:150], "skip_reason")
    timing = file.timing(Case(name, sorted_axes([*axes, *more]), protocol), place, gpu)
    if timing.reported or timing.failure:
        raise ValueError(f"it repeats {timing.place}. Give each benchmark its own name")
    if mean is None:
        timing.failure = f"skipped: {reason}" if reason else "it has no mean time"
    else:
        # nvbench gives infinity for the noise of fewer than five samples.
        stdev = mean * noise if noise is not None and 0 <= noise < 1e6 else None
        timing.reported = Summary(
            mean, "mean", int(samples) if samples and 1 <= samples < 2**53 else None, stdev
        )


def _axis(axis: dict[str, Any]) -> tuple[str, Any]:
    name, value = required_label(axis.get("name"), "an axis's name"), axis.get("value")
    if axis.get("type") == "float64" and (number := json_number(value, name)) is not None:
        value = number_text(number)
    return name, value
