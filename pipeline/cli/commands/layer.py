"""`kernelhouse layer`"""

import textwrap
from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from ....warehouse.errors import InputError
from ....warehouse.marts.library import layer as layers
from ....warehouse.marts.library import layer_wording as words
from ....warehouse.marts.library.layer import Layer
from ....warehouse.model.library import FRAMEWORKS
from ...ingest.upgrade import open_home
from .. import output
from ..options import FormatOption, examples, listed
from ..output import say

app = typer.Typer()
_NAME, _CELL, _BOUND = 14, 20, 6
_WIDTH = 80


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
        _wrapped(words.LEGEND)
    output.caveats(layers.caveats(found))


def _print(one: Layer) -> None:
    say(words.title(one), bold=True)
    _wrapped(words.setup(one))
    versions = words.versions(one)
    say()
    say(_line("", [FRAMEWORKS[name] for name in versions]), bold=True)
    say(_line("", list(versions.values())))
    say(_line("", ["time share ×bound"] * len(versions), "bound"))
    for line in words.lines(one):
        say(_line(line["name"], [_cell(*cell) for cell in line["cells"]], line["bound"]))
        for detail in line["details"]:
            _wrapped(detail, "  ")
    say(_line("total", [_cell(words.total(one, name), "", "") for name in versions]), bold=True)
    _wrapped(words.left_out(one))
    say()


def _print_sweep(found: Sequence[Layer]) -> None:
    say(_line("total by batch", [FRAMEWORKS[name] for name in found[0].total_ns]), bold=True)
    for one in found:
        say(_line(str(one.batch), [words.total(one, name) for name in one.total_ns]))
    say()


def _cell(time: str, *figures: str) -> str:
    return "{}{:>6}{:>7}".format(time, *figures) if figures else time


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
