"""SOL-ExecBench: targets, standings, and users' traces, which FlashInfer-Bench writes too."""
