"""Queries that work for every source: search, boards, history and comparing."""
