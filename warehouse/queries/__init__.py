"""Queries that work for every source: search, boards, history, comparing and citing."""
