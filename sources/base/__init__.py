"""What all sources share: the `Source` type, HTTP and git, reading files, and validation."""
