"""KernelBench: scoring evaluations against baselines."""
