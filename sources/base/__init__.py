"""What all sources share: their contract, HTTP and git, reading files, and validation."""
