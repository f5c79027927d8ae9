"""Three models on three levels: the table and the plot for a paper."""

import json
import runpy
import shutil
import subprocess

import numpy as np
import pytest
from driver import ROOT, House
from scipy import stats

from kernelhouse.warehouse import Warehouse
from kernelhouse.warehouse.marts.kernelbench import curves, scoring
from kernelhouse.warehouse.storage.database import Database


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    root = tmp_path_factory.mktemp("paper")
    runpy.run_path(ROOT / "docs" / "examples" / "make_runs.py")["write_runs"](root / "runs")
    for level in (1, 2, 3):
        (root / "runs" / f"small_level{level}").rename(root / "runs" / f"[50%]_&_#$_level{level}")
    house = House(root / "home")
    house.runs, house.imported = root / "runs", house("import", root / "runs", "--precision", "fp32")
    return house


def speedups(runs, level):
    """Those of the model `large`, straight from the files."""
    eager = json.loads((runs / "baseline_time_torch.json").read_text())[f"level{level}"]
    results = json.loads((runs / f"large_level{level}" / "eval_results.json").read_text())
    return [eager[f"{n}_Example.py"]["mean"] / r["runtime"] for n, [r] in results.items() if r["correctness"]]


def test_one_import_scores_and_pairs_all_nine(house):
    assert house.imported.out.count("A baseline matches.") == 9
    assert house.imported.out.count("Read as level 2, by generation_config.yaml.") == 3
    done = house("score", "*", "--format", "json")
    assert [len(row["pairs"]) for row in done.json] == [2] * 9
    scores_caption, pairs_caption, note = done.err.splitlines()
    assert "the missing count as failures" in scores_caption and "Two failures tie" in pairs_caption
    assert "were not checked against the GPU's limits" in note
    assert [row["level"] for row in house("score", "large", "--format", "json").json] == [1, 2, 3]


def test_the_tables_intervals_agree_with_scipy(house):
    rows = house("score", "large", "--metric", "fast_1,geomean", "--format", "json").json
    with Warehouse(house.home.root) as warehouse:
        assert warehouse.score_by_level("large", metrics=["fast_1", "geomean"]).to_dicts() == rows
    assert [(row["level"], row["problems"]) for row in rows] == [(1, 100), (2, 100), (3, 50), (None, 250)] * 2
    for row in rows:
        values = np.concatenate([speedups(house.runs, n) for n in (1, 2, 3) if row["level"] in (n, None)])
        if row["metric"] == "fast_1":
            test = stats.binomtest(int((values > 1).sum()), row["problems"])
            assert (row["value"], row["low"], row["high"]) == pytest.approx(
                (test.statistic, *test.proportion_ci())
            )
        else:
            ends = stats.bootstrap([values], stats.gmean, method="percentile", rng=1).confidence_interval
            assert row["value"] == pytest.approx(stats.gmean(values))
            assert (row["low"], row["high"]) == pytest.approx(ends, rel=0.015)


def test_models_are_rows_and_only_one_with_every_level_has_an_overall_figure(house):
    table = house("score", "large", "medium_level1", "--metric", "fast_1", "--format", "markdown").out
    header, _, large, medium = table.splitlines()[:4]
    assert header == "| metric | model | level 1 | level 2 | level 3 | overall |"
    fast = sum(speedup > 1 for speedup in speedups(house.runs, 1))
    low, high = stats.binomtest(fast, 100).proportion_ci()
    assert large.startswith(rf"| fast_1 | large | {fast}% \[{100 * low:.0f}, {100 * high:.0f}\] |")
    assert medium.endswith("| - | - | - |") and "Against torch-eager, on NVIDIA L4, fp32" in table
    assert "fast_P" in house("score", "--metric", "fast_x", status=2).err


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_the_latex_compiles(house, tmp_path):
    with Warehouse(house.home.root) as warehouse:
        tables = [warehouse.score_table(by_level=True), warehouse.score_table(pairs=True, best_of=2)]
    assert tables[0] == house("score", "--by-level", "--format", "latex").out.rstrip()
    body = "\n\n".join(tables)
    (tmp_path / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_curves_are_exact_and_are_written_in_three_formats(house, tmp_path):
    with Database(house.home) as db:
        points = list(curves.points(scoring.lines(db, ["large_level3"], scoring.Rules()), 4))
    values = speedups(house.runs, 3)
    corners = sorted({0, 4, *(value for value in values if value < 4)})
    assert [(p["p"], p["share"]) for p in points] == [(c, sum(v > c for v in values) / 50) for c in corners]

    house("score", "--plot", tmp_path / "figures" / "fast_p.svg")
    svg = (tmp_path / "figures" / "fast_p.svg").read_text()
    assert svg.count('id="curve-') == 12 and "[50%]_&amp;_#$" in svg and "Overall" in svg
    with Warehouse(house.home.root) as warehouse:
        for suffix, start in ((".pdf", b"%PDF"), (".PNG", b"\x89PNG")):
            warehouse.sql("FROM range(2)", limit=1)  # Its caveat must not outlast the plot.
            warehouse.score_plot(path := tmp_path / f"fast_p{suffix}", "large_level3")
            assert path.read_bytes().startswith(start) and not warehouse.caveats()
    assert ".svg, .pdf or .png" in house("score", "--plot", tmp_path / "fast_p.jpg", status=2).err
    refused = house("score", "--baseline", "compile", "--plot", tmp_path / "none.svg", status=2)
    assert "--level 1,2,3 --host runs --revision HEAD --precision fp32 --mode compile" in refused.err
