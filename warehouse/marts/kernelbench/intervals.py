"""95% intervals. NumPy and SciPy are imported late, as a plain `score` needs neither."""

from collections.abc import Sequence

Ends = tuple[float | None, float | None]
RESAMPLES = 10_000


def of_share(successes: float, trials: int) -> Ends:
    """The exact (Clopper–Pearson) interval. It errs on the wide side if trials succeed in part."""
    if not trials:
        return None, None
    from scipy.special import betaincinv

    failures = trials - successes
    low = betaincinv(successes, failures + 1, 0.025) if successes else 0
    high = betaincinv(successes + 1, failures, 0.975) if failures > 0 else 1
    return float(low), float(high)


def of_geometric_mean(values: Sequence[float]) -> Ends:
    """The percentile bootstrap, seeded so that a table can be made again. One value has no interval."""
    if len(values) < 2:
        return None, None
    import numpy as np

    means = np.random.default_rng(0).choice(np.log(values), (RESAMPLES, len(values))).mean(axis=1)
    low, high = np.exp(np.percentile(means, [2.5, 97.5]))
    return float(low), float(high)
