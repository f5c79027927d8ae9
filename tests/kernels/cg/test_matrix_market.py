import bz2
import gzip
import tarfile
from pathlib import Path

import cg_properties as cg
import numpy as np
import pytest
import scipy.io
from scipy import sparse

from kernelhouse.kernels.cg.matrix_market import read_matrix
from kernelhouse.kernels.harness.errors import OptionError

EXPECTED = [[4, -1, 0], [-1, 5, 2], [0, 2, 6]]
SYMMETRIC = "%%MatrixMarket matrix coordinate real symmetric\n"
GENERAL = "%%MatrixMarket matrix coordinate real general\n"
PLAIN = SYMMETRIC + "% a comment\n3 3 5\n1 1 4\n2 1 -1\n2 2 5\n3 2 2\n3 3 6\n"

FORMS = {
    "plain": PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "bom": "\ufeff" + PLAIN,
    "utf-16": PLAIN.encode("utf-16"),
    "latin-1 comment": PLAIN.replace("a comment", "Müller").encode("latin-1"),
    "gzip": gzip.compress(("\ufeff" + PLAIN).encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
    "capitals": PLAIN.upper(),
    "tabs and blank lines": "\n" + PLAIN.replace(" ", " \t").replace("\n", " \n\n"),
    "no final newline": PLAIN.strip(),
    "comments among entries": PLAIN.replace("2 2 5", "% here\n2 2 5 % and here"),
    "exponents": PLAIN.replace("1 1 4", "1 1 +.4D+01").replace("3 3 6", "3 3 60e-1"),
    "integer": PLAIN.replace("real", "integer"),
    "upper triangle": PLAIN.replace("2 1 -1", "1 2 -1").replace("3 2 2", "2 3 2"),
    "repeats and zeros": PLAIN.replace("3 3 5", "3 3 7").replace("3 3 6", "3 3 2\n3 1 0\n3 3 4"),
    "general": GENERAL + "3 3 7\n3 3 6\n1 1 4\n2 1 -1\n1 2 -1\n2 2 5\n3 2 2\n2 3 2\n",
    "rounded mirror": GENERAL + "3 3 7\n3 3 6\n1 1 4\n2 1 -1\n1 2 -1.0000000000000002\n2 2 5\n3 2 2\n2 3 2\n",
    "array symmetric": "%%MatrixMarket matrix array real symmetric\n3 3\n4\n-1\n0\n5\n2\n6\n",
    "array general": "%%MatrixMarket matrix array integer general\n3 3\n4\n-1\n0\n-1\n5\n2\n0\n2\n6\n",
}

FAULTS = {
    "empty": ("", "line 1: a Matrix Market file starts with"),
    "csv": ("1,2\n2,1\n", "line 1: a Matrix Market file starts with"),
    "binary": (bytes(range(256)) * 9, "line 1: a Matrix Market file starts with"),
    "complex": (PLAIN.replace("real", "complex"), "line 1: .*'complex'"),
    "skew": (PLAIN.replace("symmetric", "skew-symmetric"), "line 1: .*'skew-symmetric'"),
    "no size": (SYMMETRIC, "line 2: expected the size line .* the end of the file"),
    "negative size": (SYMMETRIC + "-3 -3 1\n", "line 2: expected the size line"),
    "not square": (GENERAL + "3 4 1\n1 1 1\n", "line 2: the matrix is 3 × 4"),
    "no rows": (GENERAL + "0 0 0\n", "line 2: the matrix is 0 × 0"),
    "too many rows": (SYMMETRIC + "999999999999 999999999999 1\n1 1 1\n", "line 2: .* limit of 20,000,000"),
    "too many entries": (SYMMETRIC + "9 9 999999999999\n", "line 2: .* limit of 200,000,000"),
    "too dense": ("%%MatrixMarket matrix array real general\n20000 20000\n", "line 2: .* limit of 16,384"),
    "cut short": (PLAIN.removesuffix("3 3 6\n"), "line 3: .* promises 5 entries, but 4 follow"),
    "too long": (PLAIN + "3 1 1\n", "line 9: more entries follow"),
    "nan": (PLAIN.replace("2 2 5", "\n2 2 nan"), "line 7: this entry is not finite"),
    "overflow": (PLAIN.replace("2 2 5", "2 2 1e999"), "line 6: this entry is not finite"),
    "overflowing sum": (SYMMETRIC + "1 1 2\n1 1 1e308\n1 1 1e308\n", "add up to more than a double"),
    "decimal comma": (
        PLAIN.replace("2 2 5", "2 2 5,5"),
        "line 6: expected 'row column value', found '2 2 5,5'",
    ),
    "missing value": (PLAIN.replace("2 2 5", "2 2"), "line 6: expected 'row column value'"),
    "from zero": (PLAIN.replace("1 1 4", "0 0 4"), "line 4: rows and columns are whole numbers from 1 to 3"),
    "fractional row": (PLAIN.replace("2 2 5", "2.5 2 5"), "line 6: rows and columns"),
    "one triangle as general": (
        PLAIN.replace("symmetric", "general"),
        r"\(1, 2\) is 0.0 but \(2, 1\) is -1.0",
    ),
    "both triangles as symmetric": (SYMMETRIC + "2 2 2\n1 2 1\n2 1 1\n", r"both \(2, 1\) and \(1, 2\)"),
    "asymmetric array": (
        "%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n",
        r"\(1, 2\) is 3.0 but \(2, 1\) is 2.0",
    ),
    "damaged gzip": (gzip.compress(PLAIN.encode())[:-12], "compressed data is damaged"),
}


def saved(folder: Path, content: str | bytes) -> Path:
    path = folder / "a.mtx"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("form", FORMS)
def test_every_spelling_gives_the_same_matrix(tmp_path: Path, form: str) -> None:
    matrix = read_matrix(saved(tmp_path, FORMS[form]))
    assert matrix.dtype == np.float64
    if form.startswith("array"):
        assert matrix.flags.c_contiguous
        assert matrix.tolist() == EXPECTED
    else:
        assert (matrix.format, matrix.nnz, matrix.indices.dtype) == ("csr", 7, np.int32)
        assert matrix.has_canonical_format
        assert matrix.toarray().tolist() == EXPECTED


def test_a_pattern_has_ones(tmp_path: Path) -> None:
    path = saved(tmp_path, "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n")
    assert read_matrix(path).toarray().tolist() == [[1, 1], [1, 0]]


@pytest.mark.parametrize("symmetry", ["symmetric", "general"])
@pytest.mark.parametrize(
    ("shape", "n"), [("dense", 31), ("dense", 1), ("unstructured", 12_001), ("arrow", 1)]
)
def test_what_scipy_writes_is_read_back_exactly(tmp_path: Path, shape: str, n: int, symmetry: str) -> None:
    matrix = cg.random_spd(shape, n, seed=3)
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix, symmetry=symmetry)
    read = read_matrix(tmp_path / "a.mtx")
    assert sparse.issparse(read) == sparse.issparse(matrix)
    assert (read != matrix).sum() == 0


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_refused_with_its_file_and_place(tmp_path: Path, fault: str) -> None:
    content, message = FAULTS[fault]
    with pytest.raises(OptionError, match=rf"a\.mtx.*{message}"):
        read_matrix(saved(tmp_path, content))


def test_a_fault_far_into_a_file_has_the_right_line(tmp_path: Path) -> None:
    with pytest.raises(OptionError, match="line 70003: expected"):
        read_matrix(saved(tmp_path, SYMMETRIC + "1 1 70001\n" + "1 1 1\n" * 70_000 + "1 1 x\n"))


def test_what_is_not_a_matrix_file_is_named(tmp_path: Path) -> None:
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(saved(tmp_path, PLAIN), "a/a.mtx")
    for name, message in (("a.tar.gz", "unpack it"), ("absent.mtx", "No such file"), (".", "directory")):
        with pytest.raises(OptionError, match=message):
            read_matrix(tmp_path / name)
