"""Building, checking and publishing the database, and exporting it. Nothing here names a source."""
