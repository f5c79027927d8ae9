"""The candidate kernels that `kernelhouse evaluate` judged."""
