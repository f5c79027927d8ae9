"""Finding problem files, and the digest that pairs a rerun with a published timing."""

import pytest

from kernelhouse.kernels.harness.checkout import Checkout
from kernelhouse.kernels.harness.errors import OptionError
from kernelhouse.kernels.kernelbench.method import MODES
from kernelhouse.kernels.kernelbench.problems import code_digest, find
from kernelhouse.sources.kernelbench.problems import read_code
from kernelhouse.sources.kernelbench.timings import mode

CODE = b"def f(x, *, y=None):\n    return x[0:, ...] * 0 if False else f'{x!r:>{y}}\\d', [], 1.5, '', b''\n"
COMMENTED = b'"""About."""\n# A comment\n' + CODE.replace(b":\n", b':\r\n    """More."""\n')


@pytest.mark.parametrize(
    "text", [CODE, COMMENTED, b"", b"def (", b"\xff\0", b"\xef\xbb\xbf" + CODE, "é = {**a, 1: 'é'}".encode()]
)
def test_the_source_gives_the_same_digest(text):
    assert code_digest(text) == read_code(text).digest


def test_comments_do_not_change_the_digest_but_code_does():
    assert code_digest(COMMENTED) == code_digest(CODE) != code_digest(CODE.replace(b"* 0", b"* 1"))


def test_the_source_gives_a_baseline_file_the_same_mode():
    assert [mode(m.baseline_name) for m in MODES.values()] == [m.label for m in MODES.values()]
    assert MODES["compile"].baseline_name == "baseline_time_torch_compile_inductor_default.json"


def test_problems_are_found_in_a_repository_or_a_folder_of_one_level(tmp_path):
    for name in ("KernelBench/level2/10_B.py", "KernelBench/level2/9_A.py", "mine/3_C.py", "mine/notes.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()

    def titles(folder, levels=()):
        return [
            problem.title for problem in find(Checkout(tmp_path / folder, folder, None, None), levels, ())
        ]

    assert titles(".") == titles("KernelBench") == titles("KernelBench/level2") == ["2/9_A", "2/10_B"]
    assert (titles("mine"), titles("mine", [7])) == (["1/3_C"], ["7/3_C"])
    (tmp_path / "mine/3_D.py").write_bytes(b" " * (2**20 + 1))
    with pytest.raises(OptionError, match="are both problem 1/3"):
        titles("mine")
    (tmp_path / "mine/3_C.py").unlink()
    with pytest.raises(OptionError, match="is over 1 MiB"):
        titles("mine")
