"""Conjugate gradient: speed-ups and work counts."""
