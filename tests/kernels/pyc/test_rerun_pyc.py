"""PyC reruns, with real processes. A shell script stands in for nvcc, and a few lines of C for the driver."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from kernelhouse.kernels.__main__ import main
from kernelhouse.kernels.api import OptionError, PycOptions, start
from kernelhouse.kernels.pyc.manifest import MANIFEST, Kernel, RefusedError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are for Linux")

COMPILE = "{nvcc} -O3 -DTILE=64 -gencode arch=compute_90,code=sm_90 {source} -lcublas -o {build_dir}/{name}"
RUN = "{build_dir}/{name} 4096 4096 4096 3 30 1"

# It "compiles" a source, which here is a shell script, by copying it.
NVCC = """\
#!/bin/sh
[ "$1" = --version ] && { echo "Cuda compilation tools, release 13.0, V13.0.88"; exit; }
for word; do case $word in *.cu) source=$word;; esac; done
grep -q BROKEN "$source" && { echo "$source(3): error: expected a ;" >&2; exit 2; }
cp "$source" "$word" && chmod +x "$word"
"""
DRIVER = """\
#include <string.h>
int cuInit(int flags) { return 0; }
int cuDeviceGet(int *device, int index) { *device = 0; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "Test GPU"); return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { *value = which == 75 ? 9 : 0; return 0; }
"""
GEMM = """\
echo "lane=bf16 shape=$1x$2x$3 skip_reference=$6"; echo best_ms=0.926; echo gflops=148394.000
[ "$6" = 1 ] || { echo kernelhouse_compared=$(($1 * $2)) max_abs_diff=%s; exit %d; }
"""
PROGRAMS = {
    "good": (GEMM % ("0.000000", 0), {}),
    "small": (GEMM % ("0.010000", 0), {"run_cmd": "{build_dir}/{name} 64 64 64 1 2 0"}),
    "wrong": (GEMM % ("7.500000", 1), {}),
    "nan": (GEMM % ("-nan", 0), {}),
    "broken": ("BROKEN", {}),
    "crashes": ("kill -SEGV $$", {}),
    "hangs": ("sleep 60", {}),
    "silent": ("true", {}),
    "prying": ('echo "error: [$KERNELHOUSE_FLEET_BROKER$HF_TOKEN]" >&2; exit 3', {}),
    "ada": (GEMM % ("0", 0), {"compile_cmd": COMPILE.replace("90", "89")}),
    "library": ("true", {"run_cmd": ""}),
    "shell": ("true", {"run_cmd": "sh -c true"}),
}


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    root = tmp_path_factory.mktemp("pyc")
    (root / MANIFEST).parent.mkdir(parents=True)
    entries = []
    for name, (script, changes) in PROGRAMS.items():
        (root / f"kernels/{name}.cu").write_text(f"#!/bin/sh\n{script}\n")
        entry = {"name": name, "source": f"kernels/{name}.cu", "compile_cmd": COMPILE, "run_cmd": RUN}
        entries.append(entry | changes)
    (root / MANIFEST).write_text(json.dumps({"kernels": entries}))
    return root


@pytest.fixture
def gpu(tmp_path, monkeypatch):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    (tmp_path / "nvcc").write_text(NVCC)
    (tmp_path / "nvcc").chmod(0o755)
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(command, input=DRIVER.encode(), check=True)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))


def test_each_kernel_is_timed_and_checked_or_has_its_reason(repo, gpu, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("KERNELHOUSE_FLEET_BROKER", "secret")
    monkeypatch.setenv("HF_TOKEN", "secret")
    out = tmp_path / "out.json"
    kernels = ",".join(name for name in PROGRAMS if name != "hangs")
    assert main(["rerun", "pyc", "--repo", str(repo), "--kernel", kernels, "--out", str(out)]) == 1

    document = json.loads(out.read_text())
    campaign, results = document["campaign"], {record["kernel"]: record for record in document["results"]}
    assert (document["format"], document["format_version"]) == ("kernelhouse-pyc-rerun", 1)
    assert [campaign[key] for key in ("complete", "gpu", "arch", "nvcc")] == [
        True,
        "Test GPU",
        "sm90",
        "13.0.88",
    ]
    assert {name: (record["status"], record["reason"]) for name, record in results.items()} == {
        "good": ("measured", None),
        "small": ("measured", None),
        "wrong": ("failed", "its result is wrong at 512x512x512: max_abs_diff is 7.500000"),
        "nan": ("failed", "its result is wrong at 512x512x512: max_abs_diff is -nan"),
        "broken": (
            "failed",
            "it does not compile: nvcc exited with status 2: kernels/broken.cu(3): error: expected a ;",
        ),
        "crashes": ("failed", "it ended by signal 11 (Segmentation fault)"),
        "silent": ("failed", "it printed no best_ms above 0"),
        "prying": ("failed", "it exited with status 3: error: []"),
        "ada": ("ineligible", "it is built for sm89, and this GPU is sm90"),
        "library": ("ineligible", "it has nothing to run"),
        "shell": ("failed", "its run_cmd starts sh, and only {build_dir}/{name} is allowed"),
    }
    good = results["good"]
    assert (good["shape"], good["precision"]) == ("4096x4096x4096", "bf16")
    assert good["runs"] == [{"best_ms": 0.926, "tflops": 148.394}] * 3
    assert good["check"] == {"shape": "512x512x512", "max_abs_diff": 0, "separate": True, "sees_nan": True}
    assert results["small"]["check"] == {
        "shape": "64x64x64",
        "max_abs_diff": 0.01,
        "separate": False,
        "sees_nan": True,
    }
    assert good["code_digest"] != results["ada"]["code_digest"]
    assert str(repo) not in out.read_text()

    printed = capsys.readouterr()
    assert printed.err.startswith(f"Running 11 PyC kernels from {repo} as its files are now")
    assert (
        " ".join(printed.out.splitlines()[1].split())
        == "good 4096x4096x4096 0.926 148.4 passed at 512x512x512"
    )


HOST_GEMM = r"""
#include <math.h>
#include <stdio.h>
int main() {
    volatile float out[4] = {%s}, ref[4] = {1, 1, 1, 1};
    double worst = 0;
    for (int i = 0; i < 4; ++i) {
        double diff = %s((double)out[i] - (double)ref[i]);
        if (diff > worst) worst = diff;
    }
    printf("shape=2x2x2 best_ms=1 max_abs_diff=%%f\n", worst);
    return worst > 1e-2;
}
"""
# It has the host's compiler build a source, as nvcc does with host code.
HOST_NVCC = """\
#!/bin/sh
exec c++ -xc++ $(printf '%s ' "$@" | sed 's/-Xcompiler=//; s/-Xlinker=/-Wl,/')
"""


def test_an_output_of_nan_is_not_checked_and_a_build_cannot_read_the_users_files(gpu, tmp_path):
    if not shutil.which("c++"):
        pytest.skip("needs a C++ compiler")
    (tmp_path / "nvcc").write_text(HOST_NVCC)
    (tmp_path / "private").mkdir()
    (tmp_path / "private/token.h").write_text("#error hunter2\n")
    sources = {
        "right": HOST_GEMM % ("1, 1, 1, 1", "fabs"),
        "nan": HOST_GEMM % ("NAN, NAN, NAN, NAN", "fabs"),
        "other_check": HOST_GEMM % ("NAN, NAN, NAN, NAN", "__builtin_fabs"),
        "prying": '#include "../include/token.h"\n',
    }
    (root := tmp_path / "repo").joinpath(MANIFEST).parent.mkdir(parents=True)
    (root / "include").symlink_to(tmp_path / "private")
    commands = {"compile_cmd": "{nvcc} -O3 {source} -o {build_dir}/{name}", "run_cmd": "{build_dir}/{name}"}
    for name, text in sources.items():
        (root / f"kernels/{name}.cu").write_text(text)
    entries = [{"name": name, "source": f"kernels/{name}.cu"} | commands for name in sources]
    (root / MANIFEST).write_text(json.dumps({"kernels": entries}))

    result = start(PycOptions(repo=str(root)), folder=tmp_path)
    right, nan, other_check, prying = result.document["results"]
    assert result.document["campaign"]["sandbox"] is True
    assert (right["check"]["sees_nan"], other_check["check"]["sees_nan"]) == (True, False)
    assert nan["reason"] == "its result is wrong at 2x2x2: max_abs_diff is inf"
    assert "NaN would pass" in result.summary
    assert "Permission denied" in prying["reason"]


def test_a_kernel_that_hangs_is_stopped(repo, gpu, tmp_path):
    """Alone, since on a busy machine so short a limit would stop other kernels too."""
    result = start(PycOptions(repo=str(repo), kernel=("hangs",), timeout=3), folder=tmp_path)
    [record] = result.document["results"]
    assert record["status"] == "failed" and record["reason"].endswith("stopped at the time limit of 3 s")


def test_ctrl_c_does_not_wait_for_the_compiler(repo, gpu, tmp_path):
    os.mkfifo(began := tmp_path / "began")
    (tmp_path / "nvcc").write_text(f'#!/bin/sh\n[ "$1" = --version ] && exit\necho > {began}; sleep 300\n')
    with subprocess.Popen(
        [
            sys.executable,
            "-m",
            "kernelhouse.kernels",
            "rerun",
            "pyc",
            "--repo",
            repo,
            "--kernel",
            "good",
            "--no-sandbox",
        ],
        cwd=tmp_path,
    ) as process:
        try:
            began.read_text()
            process.send_signal(signal.SIGINT)
            assert process.wait(240) == 130
        finally:
            process.kill()


def test_without_nvcc_a_kernel_is_ineligible_and_timing_nothing_is_a_failure(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("CUDA_HOME", "CUDA_PATH"):
        monkeypatch.delenv(name, raising=False)
    result = start(PycOptions(repo=str(repo), kernel=("good",)), folder=tmp_path)
    assert result.complete
    assert result.failures == ["no kernel could be timed (nvcc was not found on PATH or under CUDA_HOME)"]
    assert "Ineligible: good: nvcc was not found" in result.summary


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("sh -c true", "sh"),
        ("{nvcc} {source} ; true", ";"),
        ("{nvcc} -ccbin ./tool {source}", "-ccbin"),
        ("{nvcc} {source} -Xcompiler -wrapper,tool", "-Xcompiler"),
        ("{nvcc} {source} --run", "--run"),
        ("{nvcc} {source} -DX=$(true)", "-DX=$(true)"),
        ("{nvcc} '-O3 -O2' {source}", "-O3"),
        ("{nvcc} {source} -I../elsewhere", "-I../elsewhere"),
        ("{nvcc} {source} -o elsewhere", "-o"),
        ("{nvcc} {source}", "lacks -o"),
        ("{nvcc}", "lacks -o"),
        ("{nvcc} 'unclosed", "cannot be read"),
    ],
)
def test_a_command_that_could_start_anything_else_is_refused(command, named):
    with pytest.raises(RefusedError) as refusal:
        Kernel("k", "k.cu", (), command, RUN, "digest").compile_command("nvcc", Path("build"))
    assert named in str(refusal.value)


@pytest.mark.parametrize(
    ("manifest", "kernel", "message"),
    [
        (None, (), "repo: there is no kernels/lab/manifests/kernels.json"),
        ("[", (), "should be JSON"),
        ('{"kernels": [{"name": "../up", "source": "a.cu"}]}', (), "kernel 1 of"),
        (
            '{"kernels": [{"name": "gemm", "source": "a.cu"}]}',
            ("gem",),
            "kernel: unknown value 'gem' (did you",
        ),
    ],
)
def test_a_bad_manifest_or_name_is_explained(tmp_path, manifest, kernel, message):
    if manifest:
        (tmp_path / MANIFEST).parent.mkdir(parents=True)
        (tmp_path / MANIFEST).write_text(manifest)
    with pytest.raises(OptionError) as error:
        start(PycOptions(repo=str(tmp_path), kernel=kernel), out=tmp_path / "out.json")
    assert message in str(error.value)
    assert not (tmp_path / "out.json").exists()
