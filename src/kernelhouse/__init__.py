"""GPU kernel benchmark results in one warehouse. The Python API is `kernelhouse.warehouse`."""
