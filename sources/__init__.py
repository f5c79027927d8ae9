"""Upstream formats: fetch their bytes, and turn those bytes into runs."""
