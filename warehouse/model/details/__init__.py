"""The `details` that each source hands to its mart, as types."""
