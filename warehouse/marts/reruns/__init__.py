"""Reruns of published benchmarks: replications, and the audit of KernelBench's problems."""
