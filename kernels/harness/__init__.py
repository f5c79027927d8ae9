"""Timing workloads in fresh processes, with result files that can be resumed."""
