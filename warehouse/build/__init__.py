"""Building, checking and publishing the database. Nothing here names a source."""
