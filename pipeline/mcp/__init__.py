"""`kernelhouse mcp`: the public API as tools for an agent."""
