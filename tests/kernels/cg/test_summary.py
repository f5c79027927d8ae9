from typing import Any

from kernelhouse.kernels.cg.summary import failures, render


def worker(**samples_ms: list[int]) -> dict[str, Any]:
    results = [
        {
            "name": name,
            "status": "measured" if samples else "invalid",
            "reason": None if samples else "it diverged",
            "iterations": 5,
            "matvecs": 7,
            "restarts": 0,
            "round_elapsed_ns": [ms * 1_000_000 for ms in samples],
        }
        for name, samples in samples_ms.items()
    ]
    return {
        "configuration": "c",
        "cases": [{"case": {"name": "k"}, "sampling": {"repetitions": 2}, "results": results}],
    }


def test_times_are_the_mean_of_the_two_process_medians_per_solve() -> None:
    workers = [worker(native=[1, 2, 90], peer=[9, 9, 9]), worker(native=[4, 4, 5], peer=[3, 3, 3])]
    row = render({"campaign": {"failures": []}, "workers": workers}).splitlines()[2]
    assert row.split() == ["k", "5/7/0", "1.5000", "2.00×"]


def test_failing_in_one_direction_is_failing() -> None:
    document = {
        "campaign": {"failures": []},
        "workers": [worker(native=[], peer=[4]), worker(native=[1], peer=[4])],
    }
    assert render(document).splitlines()[2].split() == ["k", "5/7/0", "failed", "2.0000", "ms"]
    assert failures(document) == ["native on k (c): it diverged"]
