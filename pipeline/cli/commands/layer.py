"""`kernelhouse layer`"""

import textwrap
from collections.abc import Iterator, Sequence
from decimal import ROUND_HALF_UP, Decimal
from itertools import groupby
from typing import Annotated, Literal

import typer

from ....warehouse.errors import InputError
from ....warehouse.markup import duration
from ....warehouse.marts.library import layer as layers
from ....warehouse.marts.library.layer import Layer
from ....warehouse.marts.library.timings import between, label
from ....warehouse.model.library import FRAMEWORKS
from ....warehouse.queries import wording
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import output
from ..options import FormatOption, examples, listed
from ..output import say

app = typer.Typer()
_NAME, _CELL, _BOUND = 14, 20, 6
_WIDTH = 80
_NO_SHARE = " " * 13


@app.command(
    epilog=examples(
        "layer Llama-3.1-8B --gpu H100 --batch 64 --context 4096",
        "layer Qwen3-32B --gpu B200 --phase prefill --context 8192 --tp 4 --dtype fp8",
        "layer Llama-3.1-8B --gpu H100 --batch 1,16,64 --framework vllm",
    )
)
def layer(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A name, or a Hugging Face config.json.")],
    gpu: Annotated[str, typer.Option(help="Such as H100 or B200.")],
    batch: Annotated[
        list[str] | None, typer.Option(metavar="N,...", help="Sequences. Several give a sweep. [default: 1]")
    ] = None,
    context: Annotated[int, typer.Option(help="Tokens of each sequence.")] = layers.CONTEXT,
    phase: Annotated[
        Literal["decode", "prefill"], typer.Option(help="One new token of each sequence, or all.")
    ] = "decode",
    tp: Annotated[int | None, typer.Option(help="GPUs that share the layer. [default: --ep]")] = None,
    ep: Annotated[int, typer.Option(help="Of those, how many ways the experts are dealt out.")] = 1,
    dtype: Annotated[
        str | None, typer.Option(help="Such as bf16, fp8, fp8_block or nvfp4. [default: the model's]")
    ] = None,
    kv_dtype: Annotated[str, typer.Option(help="The KV cache's type: bf16 or fp8.")] = "bf16",
    distribution: Annotated[
        str, typer.Option(help="Of tokens over experts: balanced, power_law_1.01 or power_law_1.2.")
    ] = layers.DISTRIBUTION,
    framework: Annotated[
        list[str] | None, typer.Option(metavar="NAME[=VERSION]", help="Only vllm, sglang or trtllm.")
    ] = None,
    how: FormatOption = "table",
) -> None:
    """Show what each operation of a model's layer takes on a GPU.

    The times are vLLM's, SGLang's and TensorRT-LLM's, as NVIDIA's aiconfigurator publishes them.
    """
    try:
        batches = [int(size) for size in listed(batch)] or [1]
    except ValueError:
        raise InputError("--batch takes whole numbers, such as 64 or 1,16,64.") from None
    with open_home() as db:
        found = layers.layer(
            db,
            model,
            gpu,
            batch=batches,
            context=context,
            phase=phase,
            tp=tp,
            ep=ep,
            dtype=dtype,
            kv_dtype=kv_dtype,
            distribution=distribution,
            frameworks=listed(framework),
        )
    if how == "json":
        output.as_json(list(map(vars, found)) if len(batches) > 1 else vars(found[0]))
    else:
        for one in found:
            _print(one)
        if len(found) > 1:
            _print_sweep(found)
        _wrapped("~ is an estimate, and ± its error. ×bound is the headroom.")
    output.caveats(layers.caveats(found))


def _print(one: Layer) -> None:
    experts = f", ep {one.ep}, {one.distribution} load on the experts" if one.distribution else ""
    say(f"{one.model} on the {one.gpu}: one of {one.layers} layers, in µs", bold=True)
    _wrapped(
        f"{one.phase}, batch {one.batch}, context {one.context}, tp {one.tp}, {one.dtype} weights, "
        f"{one.kv_dtype} KV cache{experts}"
    )
    versions = {name: _usual_version(one, name) for name in one.total_ns}
    say()
    say(_line("", [FRAMEWORKS[name] for name in versions]), bold=True)
    say(_line("", list(versions.values())))
    say(_line("", ["time share ×bound"] * len(versions), "bound"))
    for name, grouped in groupby(one.operations, lambda row: row["name"]):
        rows = {row["framework"]: row for row in grouped}
        bound = min(filter(None, (row["bound_ns"] for row in rows.values())), default=None)
        elsewhere = "in its parts" if name == "mla_block" else "in mla_block"
        say(_line(name, [_cell(rows[f]) if f in rows else elsewhere for f in versions], _microseconds(bound)))
        for detail in _details(one, list(rows.values()), versions):
            _wrapped(detail, "  ")
    say(_line("total", [_total(one, name) + _NO_SHARE for name in versions]), bold=True)
    left_out = [f"{row['name']} {_microseconds(row['bound_ns'])}".strip() for row in one.not_covered]
    _wrapped(f"Not in the total, as no table has them. Their bounds: {', '.join(left_out)}.")
    say()


def _print_sweep(found: Sequence[Layer]) -> None:
    say(_line("total by batch", [FRAMEWORKS[name] for name in found[0].total_ns]), bold=True)
    for one in found:
        say(_line(str(one.batch), [_total(one, name) for name in one.total_ns]))
    say()


def _details(one: Layer, rows: Sequence[Row], versions: dict[str, str]) -> Iterator[str]:
    yield wording.listed(rows[0]["axes"])
    estimated = [row for row in rows if row["basis"] == "interpolated"]
    for neighbours, alike in groupby(estimated, lambda row: between(row["neighbours"])):
        errors = [f"±{row['error']:.0%}" for row in alike]
        yield f"~ between {neighbours}: {errors[0] if len(set(errors)) == 1 else ', '.join(errors)}"
    if older := [label(row) for row in rows if row["version"] not in (None, versions[row["framework"]])]:
        yield f"from {', '.join(older)}"
    for other in one.other_kernels:
        if other["name"] == rows[0]["name"]:
            whose = "yours" if other["users_own"] else f"{other['source']}'s best"
            yield (
                f"{whose}, {other['measured']}: {duration(other['time_ns'])} "
                f"({other['implementation'] or other['benchmark']}, run {output.short(other['run_digest'])})"
            )


def _usual_version(one: Layer, framework: str) -> str:
    used = [row["version"] for row in one.operations if row["framework"] == framework and row["version"]]
    return str(max(used, key=used.count, default=""))


def _cell(row: Row) -> str:
    if row["time_ns"] is None:
        return "none" + _NO_SHARE
    time = "~" * (row["basis"] == "interpolated") + _microseconds(row["time_ns"])
    share = "" if row["share"] is None else f"{row['share']:.0%}"
    headroom = row["headroom"] and f"{row['headroom']:.{int(row['headroom'] < 99.5)}f}×"
    return f"{time}{share:>6}{headroom or '':>7}"


def _total(one: Layer, framework: str) -> str:
    if (total := one.total_ns[framework]) is None:
        return "unknown"
    own = (row for row in one.operations if row["framework"] == framework)
    return "~" * any(row["basis"] == "interpolated" for row in own) + _microseconds(total)


def _microseconds(time_ns: float | None) -> str:
    if time_ns is None:
        return ""
    last_digit = Decimal("0.01" if time_ns < 1e5 else "0.1" if time_ns < 1e6 else "1")
    return str((Decimal(time_ns) / 1000).quantize(last_digit, ROUND_HALF_UP))


def _line(name: str, cells: Sequence[str], bound: str = "") -> str:
    return (
        f"{name:<{_NAME}}{''.join(f' {cell:>{_CELL - 1}}' for cell in cells)} {bound:>{_BOUND - 1}}".rstrip()
    )


def _wrapped(text: str, indent: str = "") -> None:
    width = min(output.terminal_width(), _WIDTH)
    for line in textwrap.wrap(
        text, width, initial_indent=indent, subsequent_indent=indent * 2, break_on_hyphens=False
    ):
        say(line)
