"""`kernelhouse doctor` and `kernelhouse verify`."""
