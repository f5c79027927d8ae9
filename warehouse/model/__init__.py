"""What sources produce: runs, problems, hardware, manifests and digests."""
