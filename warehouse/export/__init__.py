"""Parquet snapshots."""
