"""What a home holds: the archive, the staging cache and the published database."""
