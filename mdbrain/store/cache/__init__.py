"""The SQLite cache of the files and their history. All SQL is in this package."""
