"""SOL-ExecBench: targets, and score estimates for traces."""
