"""Wiring: Dagster definitions, the command line and the report."""
