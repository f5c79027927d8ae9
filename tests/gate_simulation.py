"""How often the gate is wrong, on seeded made-up timings. Run it to print the rates."""

import numpy as np

from kernelhouse.pipeline.regression import gate
from kernelhouse.sources.timings.timing import Case, Machine, Timing

TICK = 1.024


def normal(random, time, noise, count):
    return time * np.exp(noise * random.standard_normal(count))


def ticks(random, time, noise, count):
    """A timer whose tick is about 5% of the time."""
    return TICK * np.floor(normal(random, time, noise, count) / TICK + random.random(count))


def warm_up(random, time, noise, count):
    return normal(random, time, noise, count) * np.where(np.arange(count) == 0, 100, 1)


def heavy_tails(random, time, noise, count):
    """Student's t with 2 degrees of freedom, which has no variance, scaled to the normal's quartiles."""
    return time * np.exp(np.clip(noise * 0.826 * random.standard_t(2, count), -5, 5))


SHAPES = (normal, ticks, warm_up, heavy_tails)


def lines(random, shape, samples, noise, slowdown, benchmarks):
    """One check. Every benchmark has the slowdown."""
    times = random.uniform(15, 25, benchmarks)
    old, new = (
        [
            Timing(
                Case(f"b{n}", (), "table"),
                Machine(),
                "",
                shape(random, time * factor, noise, samples).tolist(),
            )
            for n, time in enumerate(times)
        ]
        for factor in (1, slowdown)
    )
    return gate.compare(old, new, 0.05)


def false_alarms(shape, samples, noise=0.02, runs=100, benchmarks=50):
    """The shares of checks of unchanged code that exit 4, and that exit 3."""
    random = np.random.default_rng(1)
    checks = [
        {line.verdict for line in lines(random, shape, samples, noise, 1, benchmarks)} for _ in range(runs)
    ]
    regressed = sum("regressed" in verdicts for verdicts in checks)
    return regressed / runs, (sum(bool(v & {"regressed", "inconclusive"}) for v in checks) - regressed) / runs


def misses(shape, samples, slowdown, noise=0.02, runs=10, benchmarks=50):
    """The shares of slowed benchmarks that pass, and that are inconclusive."""
    random = np.random.default_rng(2)
    verdicts = [
        line.verdict
        for _ in range(runs)
        for line in lines(random, shape, samples, noise, slowdown, benchmarks)
    ]
    inconclusive = verdicts.count("inconclusive") / len(verdicts)
    return 1 - verdicts.count("regressed") / len(verdicts) - inconclusive, inconclusive


def main():
    print("shape        noise  samples  runs | unchanged: exit 4, 3 | +10%: passed, 3 | doubled: passed, 3")
    settings = [(shape, 0.02, samples) for shape in SHAPES for samples in (1, 3, 10, 100, 70_000)]
    for shape, noise, samples in settings + [(normal, noise, 10) for noise in (0.05, 0.1, 0.2, 0.3, 0.5, 1)]:
        runs = 1 if samples > 100 else 1000 if noise == 0.02 and samples == 10 else 100
        benchmarks = 5 if samples > 100 else 50
        rates = false_alarms(shape, samples, noise, runs, benchmarks)
        for slowdown in (1.1, 2):
            rates += misses(shape, samples, slowdown, noise, min(runs, 20), benchmarks)
        print(
            f"{shape.__name__:12}{noise:6.0%}{samples:9,}{runs:6}", *(f"{abs(rate):9.2%}" for rate in rates)
        )


if __name__ == "__main__":
    main()
