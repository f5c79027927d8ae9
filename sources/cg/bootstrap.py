"""Estimates and 95% intervals from the raw samples of candidates that ran in the same rounds."""

from collections.abc import Mapping, Sequence

import numpy as np

RESAMPLES = 2000
FEWEST_ROUNDS = 5
MOST_ROUNDS = 10_000


class Bootstrap:
    """Resamples whole rounds within each process, so that a slow moment hits every candidate alike."""

    def __init__(self, samples: Mapping[str, Sequence[Sequence[float]]]) -> None:
        """`samples[candidate][process][round]`, with the same rounds for every candidate."""
        rng = np.random.default_rng(0)
        rounds = [len(process) for process in next(iter(samples.values()))]
        draws = [rng.integers(count, size=(RESAMPLES, count)) for count in rounds]
        self._medians = {
            name: np.array([np.median(p) for p in processes]) for name, processes in samples.items()
        }
        self._resampled = {
            name: np.median(
                [np.median(np.asarray(p)[draw], axis=1) for p, draw in zip(processes, draws, strict=True)],
                axis=0,
            )
            for name, processes in samples.items()
        }

    def time(self, name: str) -> tuple[float, float]:
        return _covering(self._resampled[name], self._medians[name])

    def ratio(self, a: str, b: str) -> tuple[float, float]:
        return _covering(self._resampled[a] / self._resampled[b], self._medians[a] / self._medians[b])


def _covering(resampled: np.ndarray, by_process: np.ndarray) -> tuple[float, float]:
    # Resampling misses the variation between processes, so widen the interval to cover each process.
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(min(low, by_process.min())), float(max(high, by_process.max()))
