"""Library timings: what frameworks take for each operation of an LLM, and so for a model's layer."""
