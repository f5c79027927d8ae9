"""Conjugate-gradient problems, solvers and their timing harness."""
