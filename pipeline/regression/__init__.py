"""`kernelhouse check`: the regression gate and its baselines."""
