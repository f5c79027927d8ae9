"""Rerunning PyC: compiling its CUDA kernels, timing them, and checking their results."""
