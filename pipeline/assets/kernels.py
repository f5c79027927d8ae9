"""Controlled CG reruns on this machine's CPU and GPU."""

import logging
from collections.abc import Iterator
from typing import Any

from dagster import AssetCheckSpec, AssetExecutionContext, AssetKey, AssetSpec, Config, multi_asset
from pydantic import Field

from ...kernels.cg import cuda
from ...kernels.cg.presets import PRESETS
from ...sources.cg import LOCAL
from .. import refresh, reruns
from . import metadata
from .resources import HomeResource, Upstreams
from .upstreams import keys

log = logging.getLogger(__name__)

DEVICES = {"cpu": AssetKey(["kernels", "cg_cpu"]), "cuda": AssetKey(["kernels", "cg_cuda"])}
_, STAGED = keys(LOCAL.name)


class RerunConfig(Config):
    """The options of `kernelhouse bench`. An empty one is left to the preset; lists are comma-separated."""

    # Empty, not null: the Launchpad leaves out an option whose default is null.
    preset: str = Field(default="default", description=f"One of {', '.join(PRESETS)}.")
    suite: str | None = Field(default="", description="Such as dense, csr or sparse-solvers.")
    case: str | None = Field(default="", description="Such as dense-1024 or poisson-64.")
    matrix: str | None = Field(default="", description="The path of your own Matrix Market file.")
    candidates: str | None = Field(default="", description="Such as native,numpy-out.")
    preconditioner: str | None = Field(default="", description="none, jacobi")
    algorithm: str | None = Field(default="", description="standard, explicit")
    scope: str | None = Field(default="", description="prepared, api, session (CUDA)")
    threads: str | None = Field(default="", description='CPU threads, in quotes, such as "1,2".')
    rounds: int | None = Field(default=0, description="Timed rounds. 0 leaves them to the preset.")
    host: str | None = Field(
        default="", description="This machine's name in the results. Default: its host name."
    )

    def arguments(self, device: str) -> list[str]:
        given = {"device": device} | self.model_dump(include=set(RerunConfig.model_fields))
        return [f"--{name}={value}" for name, value in given.items() if value]


@multi_asset(
    specs=[
        *(
            AssetSpec(key, description=about, group_name="raw", kinds={kind}, skippable=True)
            for key, kind, about in (
                (DEVICES["cpu"], "numba", "Our compiled CG solver against its CPU peers, timed here."),
                (
                    DEVICES["cuda"],
                    "cuda",
                    "Our one-launch CG solver against its GPU peers. Skipped without a GPU.",
                ),
            )
        ),
        AssetSpec(
            STAGED,
            deps=DEVICES.values(),
            description="The last reruns as validated, digested records.",
            group_name="staged",
            kinds={"parquet"},
        ),
    ],
    check_specs=[
        AssetCheckSpec(
            "reruns_pass", asset=STAGED, description="Every worker ran, and every solver passed the gate."
        )
    ],
    can_subset=True,
)
def rerun(
    context: AssetExecutionContext, config: RerunConfig, house: HomeResource, upstreams: Upstreams
) -> Iterator[Any]:
    home, run_id = house.home, context.run.run_id
    staged, faults, notes = [], [], []
    for device, key in DEVICES.items():
        if key not in context.selected_asset_keys:
            continue
        if device == "cuda" and (reason := cuda.unavailable()):
            notes.append(f"The CUDA rerun is skipped: {reason}.")
            log.info("%s: %s", LOCAL.name, notes[-1])
            continue
        log.info("%s: timing the CG solvers on the %s.", LOCAL.name, "GPU" if device == "cuda" else "CPU")
        out = reruns.working_file(home.reruns, arguments := config.arguments(device))
        if failure := reruns.run_harness(arguments, out):
            faults.append({"device": device, "cause": failure})
        if reruns.is_complete(out):
            snapshot = reruns.archive_result(home, out.read_bytes(), run_id)
            out.unlink()
            staged.append(refresh.stage(home, snapshot))
            yield metadata.raw_result(key, [snapshot])
    if upstreams.sample:
        staged.append(refresh.stage(home, refresh.add_sample(home, LOCAL, run_id)))
    for rows in staged:
        metadata.log_staged(LOCAL.name, rows)
    if STAGED in context.selected_asset_keys:
        yield metadata.staged_result(STAGED, staged, " ".join(notes))
    if context.selected_asset_check_keys:
        yield metadata.verdict(faults, "A CG rerun failed. What did finish is kept.")
