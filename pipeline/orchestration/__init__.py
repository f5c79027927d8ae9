"""Dagster: the assets, their jobs, the instance and the fleet."""
