"""One self-contained HTML page of the warehouse. It does not import Dagster."""
