"""Dagster assets and checks, layer by layer. They only wire; the work is done elsewhere."""
