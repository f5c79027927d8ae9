"""Workloads that are timed on this machine, and their harness. `api` starts them.

Nothing here imports the rest of kernelhouse, so it runs on a bare GPU box.
"""
