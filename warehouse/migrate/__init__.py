"""Reading a database of an earlier version, or a Parquet snapshot."""
