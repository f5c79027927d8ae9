"""Conjugate gradient: its problems, solvers and peers."""
