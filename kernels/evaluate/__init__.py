"""Judging candidate kernels. docs/evaluate.md has the method.

This folder's modules schedule the work and import no PyTorch. Those in `confined` run in child processes.
"""
