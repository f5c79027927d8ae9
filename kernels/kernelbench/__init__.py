"""Rerunning KernelBench: timing its reference models, and auditing its check."""
